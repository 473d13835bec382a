//! The head that the proxy sends on names the host that it has checked, and holds no second request.
#![no_main]

use natives_sandbox::parse_request;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(Some(request)) = parse_request(bytes) else { return };
    assert!(request.port != 0 && request.length <= bytes.len());
    assert!(matches!(parse_request(&bytes[..request.length - 1]), Ok(None)));
    let Some(head) = request.head else { return };
    let head = String::from_utf8_lossy(&head);
    let lines: Vec<&str> = head.strip_suffix("\r\n\r\n").expect("it ends as a head does").split("\r\n").collect();
    assert!(lines.iter().all(|line| !line.is_empty() && !line.contains(['\r', '\n', '\0'])));
    let hosts: Vec<&str> =
        lines[1..].iter().copied().filter(|line| line.to_ascii_lowercase().starts_with("host:")).collect();
    let [host] = hosts[..] else { panic!("it has {} hosts", hosts.len()) };
    let again = format!("GET http://{}/ HTTP/1.1\r\n\r\n", &host["Host: ".len()..]);
    let again = parse_request(again.as_bytes()).expect("its host is valid").expect("it is whole");
    assert_eq!((again.host, again.port), (request.host, request.port));
});
