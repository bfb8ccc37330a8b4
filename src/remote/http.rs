//! Requests that carry a credential, and that wait and try again when the server is busy or broken.

use std::{io::Read, thread, time::Duration};

use anyhow::{Error, Result, anyhow, bail, ensure};
use chrono::{DateTime, Utc};
use reqwest::{
    StatusCode, Url,
    blocking::{Client, RequestBuilder},
    header::RETRY_AFTER,
    redirect,
};

/// The text is never repeated in an error, since it may hold a secret.
pub fn secure_url(text: &str) -> Result<Url> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or_else(|| anyhow!("the address must be a URL that starts with https://"))?;

    ensure!(is_private(&url), "the address must use https, unless it is on this machine");
    Ok(url)
}

/// Whether nobody on the way can read what is sent there.
pub fn is_private(url: &Url) -> bool {
    url.scheme() == "https" || is_loopback(url)
}

/// For requests to `server`. A credential goes only where it was meant to: no redirect is followed, and what is for
/// this machine, and so may be in clear text, is never handed to a proxy that the environment names.
pub fn client(server: &Url, timeout: Duration) -> Result<Client> {
    let builder = Client::builder().redirect(redirect::Policy::none()).timeout(timeout);
    let builder = if is_loopback(server) { builder.no_proxy() } else { builder };
    Ok(builder.user_agent(concat!("tickmark/", env!("CARGO_PKG_VERSION"))).build()?)
}

/// Sends the request until `read` accepts an answer. `read` gives `None` for one that is garbled and so worth asking
/// for again, and an error for one that is final. It never sees a 429 or a server error.
pub fn send<T>(
    request: impl Fn() -> RequestBuilder,
    most_bytes: usize,
    read: impl Fn(StatusCode, Vec<u8>) -> Result<Option<T>>,
) -> Result<T> {
    let (mut failures, mut waits) = (0, 0);
    loop {
        let (cause, asked_wait) = match exchange(request(), most_bytes) {
            Err(error) => (error, None),
            Ok((status, wait, _)) if status.is_server_error() || matches!(status.as_u16(), 408 | 429) => {
                (anyhow!("the server answered {status}"), wait)
            }
            Ok((status, ..)) if status.is_redirection() => {
                bail!("the server answered {status}; give the final address")
            }
            Ok((.., body)) if body.len() > most_bytes => {
                bail!("the answer is larger than the limit of {} MiB", most_bytes >> 20)
            }
            Ok((status, _, body)) => match read(status, body)? {
                Some(answer) => return Ok(answer),
                None => (anyhow!("the server's answer ({status}) was empty or not of the expected form"), None),
            },
        };
        *(if asked_wait.is_some() { &mut waits } else { &mut failures }) += 1;
        if failures > RETRIES || waits > WAITS {
            return Err(cause.context(format!("gave up after {} attempts", failures + waits)));
        }
        let pause = asked_wait.unwrap_or(FIRST_PAUSE * (1 << failures) / 2);
        ensure!(pause <= LONGEST_WAIT, "{cause}, and asked for a wait of {} seconds", pause.as_secs());
        thread::sleep(pause);
    }
}

fn is_loopback(url: &Url) -> bool {
    matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"))
}

/// The status, any wait that was asked for, and the body up to just past the limit.
fn exchange(request: RequestBuilder, most_bytes: usize) -> Result<(StatusCode, Option<Duration>, Vec<u8>)> {
    let response = request.send().map_err(|error| Error::from(error.without_url()))?;
    let wait = response.headers().get(RETRY_AFTER).and_then(|value| wait_asked(value.to_str().ok()?, Utc::now()));
    let (status, mut body) = (response.status(), Vec::new());
    let finished = response.take(most_bytes as u64 + 1).read_to_end(&mut body);
    finished.map_err(|error| anyhow!("the answer was cut short ({})", error.kind()))?;
    Ok((status, wait, body))
}

/// RFC 9110 section 10.2.3: a number of seconds, or a date.
fn wait_asked(header: &str, now: DateTime<Utc>) -> Option<Duration> {
    let until = || Some((DateTime::parse_from_rfc2822(header).ok()?.to_utc() - now).to_std().unwrap_or_default());
    header.parse().ok().map(Duration::from_secs).or_else(until)
}

/// For work that no person waits for.
pub const PATIENT: Duration = Duration::from_secs(60);
pub const BRIEF: Duration = Duration::from_secs(10);

const RETRIES: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
/// How often `Retry-After` is obeyed for one request.
const WAITS: u32 = 10;
const LONGEST_WAIT: Duration = Duration::from_secs(15 * 60);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wait_is_seconds_or_a_date() {
        let now = "2026-07-01T00:00:00Z".parse().unwrap();
        let seconds = |header| wait_asked(header, now).map(|wait| wait.as_secs());
        let headers = ["7", "Wed, 01 Jul 2026 00:01:30 GMT", "Tue, 30 Jun 2026 00:00:00 GMT", "soon"];
        assert_eq!(headers.map(seconds), [Some(7), Some(90), Some(0), None]);
    }

    #[test]
    fn clear_text_is_for_this_machine_only() {
        let is_allowed = |text| secure_url(text).is_ok();
        let urls = ["https://a.example", "http://127.0.0.1:9", "http://a.example", "ftp://localhost", "a.example"];
        assert_eq!(urls.map(is_allowed), [true, true, false, false, false]);
    }
}
