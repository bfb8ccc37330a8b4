//! The address at which people reach the portal. Links are made from it, and never from a request's Host header.

use std::{
    fmt,
    net::{Ipv4Addr, SocketAddr},
    str::FromStr,
};

use reqwest::Url;

use crate::app::Token;

pub const DEFAULT_LISTEN: &str = "127.0.0.1:8080";

/// A scheme, host and port, with no slash at the end.
#[derive(Clone, Debug)]
pub struct PublicUrl(String);

impl PublicUrl {
    pub fn is_https(&self) -> bool {
        self.0.starts_with("https:")
    }

    pub fn invitation(&self, token: &Token) -> String {
        format!("{self}/invite/{}", token.reveal())
    }
}

impl Default for PublicUrl {
    fn default() -> Self {
        Self(format!("http://{DEFAULT_LISTEN}"))
    }
}

impl From<SocketAddr> for PublicUrl {
    fn from(mut bound: SocketAddr) -> Self {
        if bound.ip().is_unspecified() {
            bound.set_ip(Ipv4Addr::LOCALHOST.into());
        }
        Self(format!("http://{bound}"))
    }
}

impl FromStr for PublicUrl {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https") && url.path() == "/");
        url.map(|url| Self(url.origin().ascii_serialization()))
            .ok_or("write a scheme and host alone, such as https://audit.example.com")
    }
}

impl fmt::Display for PublicUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
