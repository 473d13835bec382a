//! The hosts and ports that have been granted.

use std::{collections::BTreeSet, net::SocketAddr};

use natives_base::{Error, Result};

use super::addresses::canonical;
use crate::{Grant, Refusal, RefusalKind};

const MAX_HOSTS: usize = 10_000;
const MAX_NAME_BYTES: usize = 253;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Host {
    /// In small letters, with no final dot.
    Name(String),
    Address(std::net::IpAddr),
}

/// Every spelling that a resolver would take for an address, such as `0x7f.1`, is one here too.
pub fn parse_host(text: &str) -> Option<Host> {
    if let Ok(address) = text.parse() {
        return Some(Host::Address(address));
    }
    let is_label = |label: &str| {
        !label.is_empty() && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    };
    match url::Host::parse(text).ok()? {
        url::Host::Ipv4(address) => Some(Host::Address(address.into())),
        url::Host::Ipv6(address) => Some(Host::Address(address.into())),
        url::Host::Domain(name) => {
            let name = name.strip_suffix('.').unwrap_or(&name);
            (name.len() <= MAX_NAME_BYTES && name.split('.').all(is_label)).then(|| Host::Name(name.into()))
        }
    }
}

/// `host` or `host:port`.
pub fn parse_authority(text: &str) -> Option<(Host, Option<u16>)> {
    match text.rsplit_once(':').filter(|(host, _)| !host.contains(':') || host.ends_with(']')) {
        Some((host, port)) if port.bytes().all(|byte| byte.is_ascii_digit()) => {
            Some((parse_host(host)?, Some(port.parse().ok().filter(|port| *port != 0)?)))
        }
        Some(_) => None,
        None => Some((parse_host(text)?, None)),
    }
}

#[derive(Default, Clone)]
pub struct Hosts {
    /// A name, or `*.` and a name. With no port, it has all.
    names: BTreeSet<(String, Option<u16>)>,
    addresses: BTreeSet<SocketAddr>,
    ports: BTreeSet<u16>,
}

impl Hosts {
    pub fn with(&self, grant: &Grant) -> Result<Self> {
        if grant.hosts.len() + self.names.len() + self.addresses.len() > MAX_HOSTS {
            return Err(Error::limit(format!("Invalid hosts: a sandbox takes at most {MAX_HOSTS}")));
        }
        let mut hosts = self.clone();
        hosts.ports.extend(&grant.ports);
        grant.hosts.iter().try_for_each(|text| hosts.add(text))?;
        Ok(hosts)
    }

    fn add(&mut self, text: &str) -> Result<()> {
        let shown: String = text.chars().take(300).collect();
        let invalid = |advice| Err(Error::invalid(format!("Invalid hosts: {shown:?} {advice}")));
        let (wildcard, rest) = text.strip_prefix("*.").map_or(("", text), |rest| ("*.", rest));
        match (wildcard, Some(rest).filter(|rest| rest.len() <= shown.len()).and_then(parse_authority)) {
            ("", Some((Host::Name(name), port))) if name == "localhost" => match port {
                Some(port) => self.ports.insert(port),
                None => return invalid("is this machine; list the ports that it needs in `ports`"),
            },
            (_, Some((Host::Name(name), port))) => self.names.insert((format!("{wildcard}{name}"), port)),
            ("", Some((Host::Address(address), Some(port)))) => self.addresses.insert(canonical(address, port)),
            ("", Some(_)) => return invalid("is an address, and needs its port, as in 10.0.0.5:443 or [fd00::5]:443"),
            _ => {
                return invalid(
                    "is not like example.com, *.example.com or 10.0.0.5:443; give names in ASCII, and no URL",
                );
            }
        };
        Ok(())
    }

    pub fn as_grant(&self) -> Grant {
        let name = |(name, port): &(String, Option<u16>)| port.map_or(name.clone(), |port| format!("{name}:{port}"));
        let hosts = self.names.iter().map(name).chain(self.addresses.iter().map(ToString::to_string)).collect();
        Grant { hosts, ports: self.ports.iter().copied().collect(), writable: Vec::new() }
    }

    pub fn has_name(&self, name: &str, port: u16) -> bool {
        let wildcards = name.match_indices('.').map(|(dot, _)| format!("*{}", &name[dot..]));
        (wildcards.chain([name.to_owned()]))
            .any(|pattern| self.names.contains(&(pattern.clone(), None)) || self.names.contains(&(pattern, Some(port))))
    }

    /// It takes a canonical address.
    pub fn has_address(&self, address: SocketAddr) -> bool {
        self.addresses.contains(&address) || (address.ip().is_loopback() && self.ports.contains(&address.port()))
    }
}

pub fn connect_refusal(target: String, grant: Option<Grant>) -> Refusal {
    Refusal { kind: RefusalKind::Connect, target, grant, kept_at: None }
}

pub fn address_refusal(address: SocketAddr) -> Refusal {
    let grant = match address.ip().is_loopback() {
        true => Grant { ports: vec![address.port()], ..Grant::default() },
        false => Grant { hosts: vec![address.to_string()], ..Grant::default() },
    };
    connect_refusal(address.to_string(), (address.port() != 0).then_some(grant))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hosts(list: &[&str]) -> Result<Hosts> {
        Hosts::default().with(&Grant { hosts: list.iter().map(|host| host.to_string()).collect(), ..Grant::default() })
    }

    #[test]
    fn a_name_matches_itself_and_a_wildcard_those_below() {
        let hosts = hosts(&["A.test.", "*.b.test", "c.test:8443"]).unwrap();
        for (name, port) in [("a.test", 1), ("x.b.test", 443), ("y.x.b.test", 80), ("c.test", 8443)] {
            assert!(hosts.has_name(name, port), "{name}");
        }
        for name in ["x.a.test", "xa.test", "a.test.x", "b.test", "xb.test", "c.test"] {
            assert!(!hosts.has_name(name, 443), "{name}");
        }
    }

    #[test]
    fn each_spelling_of_an_address_is_the_same() {
        let granted = hosts(&["0xa.5:80", "[::ffff:10.0.0.5]:80", "localhost:81"]).unwrap().as_grant();
        assert_eq!((granted.hosts, granted.ports), (vec!["10.0.0.5:80".to_owned()], vec![81]));
    }

    #[test]
    fn refuses_what_could_be_misread() {
        let wrong = [
            "",
            "*",
            "*.",
            "a.*.test",
            "http://a.test",
            "a.test/x",
            "10.0.0.5",
            "::1",
            "*.10.0.0.5:1",
            "a:0",
            "a:+1",
            "localhost",
        ];
        for text in wrong {
            assert!(hosts(&[text]).is_err(), "{text}");
        }
    }
}
