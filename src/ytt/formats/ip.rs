//! Addresses and networks for `@ytt:ip`.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

/// A block of addresses. It prints in CIDR notation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Network {
    /// The lowest address.
    pub address: IpAddr,
    prefix_length: u32,
}

impl fmt::Display for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.address, self.prefix_length)
    }
}

/// An IPv4 address mapped into IPv6 counts as IPv4.
pub(crate) fn parse_addr(text: &str) -> Result<IpAddr, String> {
    let address: IpAddr = text.parse().map_err(|_| "expected an IP address, such as 10.0.0.1 or fd00::1")?;
    Ok(address.to_canonical())
}

/// The address as given, and the network that it is in.
pub(crate) fn parse_cidr(text: &str) -> Result<(IpAddr, Network), String> {
    cidr(text).ok_or_else(|| "expected an address and a prefix length, such as 10.0.0.0/8 or fd00::/64".to_owned())
}

fn cidr(text: &str) -> Option<(IpAddr, Network)> {
    let (address, length) = text.split_once('/').filter(|(_, length)| !length.starts_with('+'))?;
    let address: IpAddr = address.parse().ok()?;
    let width = |address: IpAddr| if address.is_ipv4() { Ipv4Addr::BITS } else { Ipv6Addr::BITS };
    let host_bits = width(address).checked_sub(length.parse().ok()?)?;
    let lowest = match address {
        IpAddr::V4(v4) => Ipv4Addr::from_bits(v4.to_bits() & u32::MAX.unbounded_shl(host_bits)).into(),
        IpAddr::V6(v6) => Ipv6Addr::from_bits(v6.to_bits() & u128::MAX.unbounded_shl(host_bits)).to_canonical(),
    };
    Some((address.to_canonical(), Network { address: lowest, prefix_length: width(lowest).checked_sub(host_bits)? }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_print_in_their_shortest_form() {
        assert_eq!(parse_addr("FD00:0:0:0:0:0:0:01").unwrap().to_string(), "fd00::1");
        assert_eq!(parse_addr("::ffff:10.1.2.3").unwrap().to_string(), "10.1.2.3");
        assert!(parse_addr("10.01.2.3").is_err());
    }

    #[test]
    fn a_network_has_no_host_bits() {
        let shown = |text| parse_cidr(text).ok().map(|(address, network)| format!("{address} {network}"));
        assert_eq!(shown("10.9.8.7/12").unwrap(), "10.9.8.7 10.0.0.0/12");
        assert_eq!(shown("fd00::5/0").unwrap(), "fd00::5 ::/0");
        assert_eq!(shown("::ffff:10.9.8.7/120").unwrap(), "10.9.8.7 10.9.8.0/24");
        assert_eq!([shown("10.0.0.0/33"), shown("10.0.0.0")], [None, None]);
    }
}
