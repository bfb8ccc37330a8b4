//! Finds a client's address behind reverse proxies.

use std::{
    net::{IpAddr, SocketAddr},
    str::FromStr,
};

use actix_web::HttpRequest;
use ipnet::IpNet;

/// Where the proxies are. Only they are believed about who their client is.
#[derive(Clone, Default)]
pub struct Proxies(Vec<IpNet>);

impl Proxies {
    pub(super) fn client(&self, http: &HttpRequest) -> Option<IpAddr> {
        let lists = http.headers().get_all("x-forwarded-for").map(|list| list.as_bytes());
        Some(self.trace(http.peer_addr()?.ip(), lists))
    }

    /// Each proxy appends the address that it heard from, so the list is read backwards, for as long as its author
    /// is one of ours. The client may have written anything before that.
    fn trace<'a>(&self, peer: IpAddr, lists: impl DoubleEndedIterator<Item = &'a [u8]>) -> IpAddr {
        let mut hops = lists.rev().flat_map(|list| list.rsplit(|byte| *byte == b',')).map(address);
        let mut client = peer.to_canonical();
        while self.0.iter().any(|network| network.contains(&client))
            && let Some(Some(earlier)) = hops.next()
        {
            client = earlier.to_canonical();
        }
        client
    }
}

impl FromStr for Proxies {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let network = |text: &str| text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from)).ok();
        let networks: Option<_> = text.split(',').map(str::trim).map(network).collect();
        networks.map(Self).ok_or("write addresses or networks with commas between them, such as 10.0.0.7,10.1.0.0/24")
    }
}

/// Some load balancers add the port.
fn address(hop: &[u8]) -> Option<IpAddr> {
    let hop = str::from_utf8(hop).ok()?.trim();
    hop.parse().or_else(|_| hop.parse::<SocketAddr>().map(|socket| socket.ip())).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_client_is_the_last_address_that_one_of_our_proxies_reports() {
        let proxies: Proxies = "10.0.0.0/24, ::1".parse().unwrap();
        let cases: [(&str, &[&[u8]], &str); 8] = [
            ("192.0.2.9", &[b"192.0.2.1"], "192.0.2.9"),
            ("10.0.0.1", &[], "10.0.0.1"),
            ("10.0.0.1", &[b"unknown"], "10.0.0.1"),
            ("::ffff:10.0.0.1", &[b"192.0.2.2, 192.0.2.1"], "192.0.2.1"),
            ("10.0.0.1", &[b"192.0.2.2", b"192.0.2.1, 10.0.0.2"], "192.0.2.1"),
            ("10.0.0.1", &[b"10.0.0.3, 192.0.2.1:4711"], "192.0.2.1"),
            ("10.0.0.1", &[b"\xff, 192.0.2.1"], "192.0.2.1"),
            ("::1", &[b"[2001:db8::1]:4711"], "2001:db8::1"),
        ];
        for (peer, lists, client) in cases {
            assert_eq!(proxies.trace(peer.parse().unwrap(), lists.iter().copied()).to_string(), client, "{lists:?}");
        }
    }
}
