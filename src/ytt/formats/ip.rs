//! Addresses and networks for `@ytt:ip`.

use std::net::IpAddr;

use ipnet::IpNet;

/// An IPv4 address mapped into IPv6 counts as IPv4.
pub(crate) fn parse_addr(text: &str) -> Result<IpAddr, String> {
    let address: IpAddr = text.parse().map_err(|_| "expected an IP address, such as 10.0.0.1 or fd00::1")?;
    Ok(address.to_canonical())
}

/// The address as given, and the network that it is in.
pub(crate) fn parse_cidr(text: &str) -> Result<(IpAddr, IpNet), String> {
    cidr(text).ok_or_else(|| "expected an address and a prefix length, such as 10.0.0.0/8 or fd00::/64".to_owned())
}

fn cidr(text: &str) -> Option<(IpAddr, IpNet)> {
    let (address, length) = text.split_once('/').filter(|(_, length)| !length.starts_with('+'))?;
    let given = IpNet::new(address.parse().ok()?, length.parse().ok()?).ok()?;
    let lowest = given.network().to_canonical();
    let host_bits = given.max_prefix_len() - given.prefix_len();
    let prefix_length = IpNet::from(lowest).max_prefix_len().checked_sub(host_bits)?;
    Some((given.addr().to_canonical(), IpNet::new(lowest, prefix_length).ok()?))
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
