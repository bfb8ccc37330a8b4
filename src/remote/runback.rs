//! A Runback deployment's list of runs, and their signed records.

use anyhow::{Result, bail, ensure};
use chrono::SecondsFormat;
use memchr::memmem;
use reqwest::{StatusCode, Url, blocking::Client};

use super::http;
use crate::{
    canonical::{Json, MAX_BYTES, Value},
    digest::Digest,
    keys::Secret,
    timestamp::Timestamp,
};

pub struct Runback {
    base: Url,
    key: String,
    client: Client,
}

pub struct Page {
    /// Newest first. Runs that started at the same instant are in no fixed order.
    pub runs: Vec<ListedRun>,
    pub is_full: bool,
}

pub struct ListedRun {
    pub id: String,
    pub started: Timestamp,
    /// Changes when the run ends or makes more model calls.
    pub summary: Digest,
}

pub enum Download {
    Record {
        text: Vec<u8>,
        has_ended: bool,
        /// Its end came before other events, which may still be on their way.
        has_gaps: bool,
    },
    /// Runback still signs a record for a run whose events it has pruned.
    NoEvents,
    Deleted,
}

/// No later request can succeed either.
#[derive(Debug, thiserror::Error)]
#[error("Runback refused the key ({0}). Listing runs needs a live key with the scope `ingest`")]
pub struct KeyRefused(StatusCode);

impl Runback {
    pub fn new(address: &str, key: &Secret) -> Result<Self> {
        let key = key.reveal().to_owned();
        let is_usable = key.len() >= 16 && key.bytes().all(|byte| byte.is_ascii_graphic());
        ensure!(is_usable, "the Runback key must be one word of at least 16 characters, such as rb_live_…");
        ensure!(!address.contains(&key), "the address must not hold the key");
        let base = base_url(address)?;
        Ok(Self { client: http::client(&base, http::PATIENT)?, base, key })
    }

    /// The form under which a deployment is remembered.
    pub fn address_of(text: &str) -> Result<String> {
        Ok(base_url(text)?.as_str().trim_end_matches('/').into())
    }

    pub fn address(&self) -> &str {
        self.base.as_str().trim_end_matches('/')
    }

    /// The runs that started within the bounds, both included.
    pub fn list(&self, from: Option<Timestamp>, to: Timestamp, offset: usize) -> Result<Page> {
        let time = |time: Timestamp| time.utc().to_rfc3339_opts(SecondsFormat::Micros, true);
        let mut url = self.url(&["api", "runs"]);
        let query = [("limit", PAGE.to_string()), ("offset", offset.to_string()), ("to", time(to))];
        url.query_pairs_mut().extend_pairs(query).extend_pairs(from.map(|from| ("from", time(from))));
        self.get(&url, MAX_BYTES, |status, body| {
            ensure!(status.is_success(), "the server answered {status}; is this a Runback deployment's address?");
            let Ok(json) = Json::parse(&body) else { return Ok(None) };
            let rows = json.root().get("runs");
            let runs = rows.elements().map(|row| self.listed(row)).collect::<Result<Vec<_>>>()?;
            let limit = json.root().get("limit").number().map_or(PAGE, |limit| (limit as usize).clamp(1, PAGE));
            Ok(rows.is_array().then_some(Page { is_full: runs.len() >= limit, runs }))
        })
    }

    pub fn download(&self, id: &str) -> Result<Download> {
        self.get(&self.url(&["api", "runs", id, "audit"]), MAX_BYTES, |status, text| {
            ensure!(status.is_success() || status == StatusCode::NOT_FOUND, "the server answered {status}");
            let Ok(json) = Json::parse(&text) else { return Ok(None) };
            let (record, events) = (json.root(), json.root().get("events"));
            // A proxy's own 404 says nothing about the run.
            if status == StatusCode::NOT_FOUND {
                return Ok(record.get("error").exists().then_some(Download::Deleted));
            }
            let is_this_run = |part: Value<'_>| part.get("run_id").text().is_some_and(|named| named == id);
            let is_named = is_this_run(record.get("manifest")) || events.find(is_this_run).exists();
            if !(record.get("manifest").is_object() && events.is_array() && is_named) {
                return Ok(None);
            }
            // An agent may have logged its own key. Nothing can be taken out of a signed record.
            if self.is_in(&text) || self.is_in(&record.canonical()) {
                bail!("its record holds the key that this pull uses. Replace that key in Runback, and pull again");
            }
            let is_end = |event: Value<'_>| event.get("type").is("run") && event.get("phase").is("end");
            let (end, count) = (events.find(is_end), events.elements().len());
            let (has_ended, has_gaps) = (end.exists(), end.get("seq").number().is_some_and(|seq| seq >= count as f64));
            Ok(Some(if count > 0 { Download::Record { text, has_ended, has_gaps } } else { Download::NoEvents }))
        })
    }

    /// No error quotes an answer's body, which could repeat the key.
    fn get<T>(
        &self,
        url: &Url,
        most_bytes: usize,
        read: impl Fn(StatusCode, Vec<u8>) -> Result<Option<T>>,
    ) -> Result<T> {
        let request = || self.client.get(url.clone()).bearer_auth(&self.key);
        http::send(request, most_bytes, |status, body| match status {
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => Err(KeyRefused(status).into()),
            _ => read(status, body),
        })
    }

    fn listed(&self, row: Value<'_>) -> Result<ListedRun> {
        let started = row.get("started_at").text().and_then(|time| Timestamp::parse(&time));
        let (Some(id), Some(started)) = (row.get("run_id").filled_text(), started) else {
            bail!("a listed run lacks its run_id or started_at");
        };
        ensure!(!self.is_in(id.as_bytes()), "a listed run's id holds the key that this pull uses; replace that key");
        let summary = ["status", "ended_at", "step_count", "total_tokens"].map(|name| row.get(name).canonical());
        Ok(ListedRun { id: id.into(), started, summary: Digest::of(summary.join(&b',')) })
    }

    fn is_in(&self, text: &[u8]) -> bool {
        memmem::find(text, self.key.as_bytes()).is_some()
    }

    fn url(&self, path: &[&str]) -> Url {
        let mut url = self.base.clone();
        url.path_segments_mut().expect("an HTTP URL has a path").pop_if_empty().extend(path);
        url
    }
}

/// The address is stored and shown, so it may hold nothing that could be a secret.
fn base_url(text: &str) -> Result<Url> {
    let url = http::secure_url(text)?;
    let is_bare = url.username().is_empty() && url.password().or(url.query()).or(url.fragment()).is_none();
    ensure!(is_bare, "the address must have no user name, password or query");
    Ok(url)
}

/// The most that Runback gives.
const PAGE: usize = 200;
