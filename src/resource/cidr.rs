//! IP addresses and ranges, as the API server reads them.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

pub(crate) fn lenient_ip(text: &str) -> Option<IpAddr> {
    let unpadded = |part: &str| {
        let digits = part.trim_start_matches('0');
        let is_zero = !part.is_empty() && !digits.starts_with(|next: char| next.is_ascii_hexdigit());
        format!("{}{digits}", if is_zero && digits.len() < part.len() { "0" } else { "" })
    };
    text.parse().ok().or_else(|| text.split_inclusive(['.', ':']).map(unpadded).collect::<String>().parse().ok())
}

/// An address, and the number of its leading bits that name a network.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Cidr {
    pub address: IpAddr,
    pub prefix: u8,
}

impl Cidr {
    pub fn parse(text: &str) -> Option<Self> {
        let (address, prefix) = text.split_once('/')?;
        let is_padded = prefix.len() > 1 && prefix.starts_with('0');
        Self::lenient(text).filter(|_| address.parse::<IpAddr>().is_ok() && !is_padded)
    }

    /// Numbers may have leading zeros.
    pub fn lenient(text: &str) -> Option<Self> {
        let (address, prefix) = text.split_once('/').filter(|(_, prefix)| !prefix.starts_with('+'))?;
        let (address, prefix) = (lenient_ip(address)?, prefix.parse().ok()?);
        (prefix <= if address.is_ipv4() { 32 } else { 128 }).then_some(Self { address, prefix })
    }

    /// With the bits after the prefix cleared.
    pub fn masked(self) -> Self {
        let mask = !u128::MAX.checked_shr(self.prefix.into()).unwrap_or(0);
        let address = match self.address {
            IpAddr::V4(address) => Ipv4Addr::from(address.to_bits() & (mask >> 96) as u32).into(),
            IpAddr::V6(address) => Ipv6Addr::from(address.to_bits() & mask).into(),
        };
        Self { address, ..self }
    }

    pub fn contains(self, address: IpAddr) -> bool {
        Self { address, ..self }.masked() == self.masked()
    }
}
