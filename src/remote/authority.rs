//! An RFC 3161 time-stamp authority. It learns a hash, and nothing else.

use std::io::Read;

use anyhow::{Result, ensure};
use reqwest::{Url, header::CONTENT_TYPE};

use super::http;
use crate::stamp::{self, Token};

/// It asks once, since sealing waits for the answer.
pub fn stamp(url: &Url, message: &[u8]) -> Result<Token> {
    // A token is signed, so most authorities use plain HTTP. A password must not.
    let has_login = !url.username().is_empty() || url.password().is_some();
    ensure!(!has_login || http::is_private(url), "an authority's address that holds a login must use https");
    let (request, mut answer) = (stamp::request(message), Vec::new());
    let post = http::client(url, http::BRIEF)?.post(url.clone()).header(CONTENT_TYPE, "application/timestamp-query");
    let response = post.body(request.der().to_vec()).send().and_then(|response| response.error_for_status());
    response.map_err(reqwest::Error::without_url)?.take(1 << 20).read_to_end(&mut answer)?;
    Ok(request.accept(&answer)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_login_is_never_sent_in_clear_text() {
        // No client can send to this scheme, so nothing leaves even if the check is broken.
        let error = stamp(&"plain://name:secret@tsa.invalid".parse().unwrap(), b"").unwrap_err();
        assert_eq!(error.to_string(), "an authority's address that holds a login must use https");
    }
}
