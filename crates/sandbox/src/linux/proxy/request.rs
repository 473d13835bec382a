//! Reads the head of a request to the proxy.

use super::super::hosts::{Host, parse_authority};

pub const MAX_HEAD_BYTES: usize = 64 << 10;
const MAX_HEADERS: usize = 200;
/// They are about the way to the proxy. `Host` is made anew, so that a shared server sees the name that was checked.
const DROPPED_HEADERS: [&str; 5] = ["host", "connection", "keep-alive", "proxy-connection", "proxy-authorization"];

#[derive(Debug)]
pub struct ProxyRequest {
    pub host: Host,
    pub port: u16,
    /// The head to send on. A tunnel has none.
    pub head: Option<Vec<u8>>,
    /// How many of the bytes were the head.
    pub length: usize,
}

/// `None` while the head is not whole. The error says what is wrong with it.
pub fn parse_request(bytes: &[u8]) -> Result<Option<ProxyRequest>, &'static str> {
    let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
    let mut request = httparse::Request::new(&mut headers);
    let length = match request.parse(&bytes[..bytes.len().min(MAX_HEAD_BYTES)]) {
        Ok(httparse::Status::Complete(length)) => length,
        Ok(httparse::Status::Partial) if bytes.len() < MAX_HEAD_BYTES => return Ok(None),
        Ok(httparse::Status::Partial) => return Err("its head is too long"),
        Err(_) => return Err("it is not HTTP/1"),
    };
    let (method, target) = (request.method.unwrap_or_default(), request.path.unwrap_or_default());
    if method == "CONNECT" {
        let Some((host, Some(port))) = parse_authority(target) else { return Err("CONNECT needs a host and a port") };
        return Ok(Some(ProxyRequest { host, port, head: None, length }));
    }
    let is_http = |(scheme, _): &(&str, &str)| scheme.eq_ignore_ascii_case("http");
    let (_, rest) = target.split_once("://").filter(is_http).ok_or("it needs a whole http: URL, or CONNECT")?;
    let (authority, path) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    let (host, port) = parse_authority(authority).ok_or("its URL has no valid host")?;

    let slash = if path.starts_with('/') { "" } else { "/" };
    let is_upgrade = request.headers.iter().any(|header| header.name.eq_ignore_ascii_case("upgrade"));
    // The next request may be for another host, and has to be checked on a connection of its own.
    let connection = if is_upgrade { "upgrade" } else { "close" };
    let version = request.version.unwrap_or(1);
    let mut head =
        format!("{method} {slash}{path} HTTP/1.{version}\r\nHost: {authority}\r\nConnection: {connection}\r\n")
            .into_bytes();
    for header in request.headers.iter() {
        if !DROPPED_HEADERS.iter().any(|name| header.name.eq_ignore_ascii_case(name)) {
            head.extend([header.name.as_bytes(), b": ", header.value, b"\r\n"].concat());
        }
    }
    head.extend(b"\r\n");
    Ok(Some(ProxyRequest { host, port: port.unwrap_or(80), head: Some(head), length }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sends_on_the_host_that_was_checked() {
        let bytes = b"POST http://A.test:81?q HTTP/1.1\r\nHost: b.test\r\nProxy-Authorization: x\r\nA: 1\r\n\r\nbody";
        let request = parse_request(bytes).unwrap().unwrap();
        assert_eq!((request.host, request.port), (Host::Name("a.test".into()), 81));
        assert_eq!(request.head.unwrap(), b"POST /?q HTTP/1.1\r\nHost: A.test:81\r\nConnection: close\r\nA: 1\r\n\r\n");
        assert_eq!(&bytes[request.length..], b"body");
        assert!((0..request.length).all(|end| parse_request(&bytes[..end]).unwrap().is_none()));
    }

    #[test]
    fn refuses_a_target_that_could_be_read_in_two_ways() {
        for line in
            ["GET http://a.test@b.test/", "GET http://a.test\\@b.test/", "GET /", "GET ftp://a.test/", "CONNECT a.test"]
        {
            assert!(parse_request(format!("{line} HTTP/1.1\r\n\r\n").as_bytes()).is_err(), "{line}");
        }
        assert!(parse_request(&[b'A'; MAX_HEAD_BYTES]).is_err());
    }
}
