//! Kinds of IP addresses.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

/// The one spelling of where a connection goes. One to no address goes to this machine.
pub fn canonical(address: IpAddr, port: u16) -> SocketAddr {
    match address.to_canonical() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => (Ipv4Addr::LOCALHOST, port).into(),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => (Ipv6Addr::LOCALHOST, port).into(),
        address => (address, port).into(),
    }
}

pub fn loopback(port: u16) -> [SocketAddr; 2] {
    [(Ipv4Addr::LOCALHOST, port).into(), (Ipv6Addr::LOCALHOST, port).into()]
}

/// By the same ranges as the guard of the tool `fetch`.
pub fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => !matches!(
            address.octets(),
            [0 | 10 | 127 | 224.., ..]
                | [100, 64..128, ..]
                | [169, 254, ..]
                | [172, 16..32, ..]
                | [192, 0, 0, _]
                | [192, 168, ..]
                | [198, 18 | 19, ..]
        ),
        IpAddr::V6(address) => match address.segments() {
            // NAT64 carries an IPv4 address. Teredo and 6to4 tunnel to any.
            [0x64, 0xff9b, 0, 0, 0, 0, ..] => is_public(Ipv4Addr::from_bits(address.to_bits() as u32).into()),
            [0x2001, 0, ..] | [0x2002, ..] => false,
            [first, ..] => (0x2000..0x4000).contains(&first),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_public_addresses() {
        let is = |text: &str| is_public(text.parse().unwrap());
        for text in "203.0.113.1 172.32.0.1 100.128.0.1 2001:db8::1 64:ff9b::203.0.113.1 ::ffff:203.0.113.1".split(' ')
        {
            assert!(is(text), "{text}");
        }
        let private = "0.0.0.0 10.1.1.1 127.0.0.2 169.254.0.9 172.31.0.1 192.168.1.1 100.64.0.1 255.255.255.255 :: ::1 \
            fe80::1 fd00::1 ::ffff:10.0.0.1 64:ff9b::127.0.0.1 2002::1 2001::1";
        for text in private.split(' ') {
            assert!(!is(text), "{text}");
        }
    }
}
