//! What surrounds every page, and the small parts that pages share.

use std::borrow::Borrow;

use chrono_tz::Tz;

use super::{assets, describe, reply::link, request::Request};
use crate::{
    app::portal::{Permission, Viewer},
    controls::{ControlResult, Status},
    keys::Verdict,
    period::Period,
    record::{Ending, Facts},
    text::{capitalised, counted, shortened, with_commas},
    timestamp::Timestamp,
};

pub struct Frame<'a> {
    pub title: String,
    /// The path of the navigation item that is current.
    section: &'static str,
    pub viewer: Option<&'a Viewer>,
    pub csrf: String,
    pub notice: Option<Notice>,
    /// Carried by the navigation, so that the chosen period holds from page to page.
    period: &'a str,
    path: &'a str,
}

pub struct Notice {
    pub tone: &'static str,
    pub text: String,
}

impl<'a> Frame<'a> {
    pub fn new(request: &'a Request, section: &'static str, title: impl Into<String>) -> Self {
        // Only our own words are shown, whatever the address says.
        let done = DONE.iter().find(|(code, _)| *code == request.query.text("done"));
        let notice = done.map(|(_, text)| Notice { tone: "good", text: text.to_string() });
        let (viewer, csrf, period) = (request.viewer.as_ref(), request.csrf_token(), request.query.text("period"));
        Self { title: shortened(&title.into(), 120), section, viewer, csrf, notice, period, path: &request.path }
    }

    pub fn telling(self, tone: &'static str, text: &str) -> Self {
        let stop = if text.ends_with('.') { "" } else { "." };
        Self { notice: Some(Notice { tone, text: format!("{}{stop}", capitalised(text)) }), ..self }
    }

    pub fn with_problem(self, problem: Option<&str>) -> Self {
        match problem {
            Some(problem) => self.telling("bad", problem),
            None => self,
        }
    }

    /// Each item's path, link, label and icon.
    pub fn navigation(&self) -> Vec<(&'static str, String, &'static str, &'static str)> {
        let allowed = NAVIGATION.iter().filter(|(.., permission)| self.may(*permission));
        let href = |path| {
            if ["/evidence", "/frameworks", "/runs", "/signals", "/registers"].contains(&path) {
                link(path, [("period", self.period)])
            } else {
                path.into()
            }
        };
        allowed.map(|&(path, label, icon, _)| (path, href(path), label, icon)).collect()
    }

    pub fn is_in(&self, section: &str) -> bool {
        self.section == section
    }

    /// Whether the request is for this tab, or for an address under it.
    pub fn is_at(&self, tab: &str) -> bool {
        self.path == tab || (tab != self.section && self.path.starts_with(tab))
    }

    pub fn may(&self, permission: Permission) -> bool {
        self.viewer.is_some_and(|viewer| viewer.may(permission))
    }

    pub fn may_request(&self) -> bool {
        self.may(Permission::Request)
    }

    pub fn may_contribute(&self) -> bool {
        self.may(Permission::Contribute)
    }

    pub fn may_administer(&self) -> bool {
        self.may(Permission::Administer)
    }

    pub fn grant_in_words(&self) -> Option<String> {
        self.viewer?.grant().map(|grant| describe::grant(grant, self.zone()))
    }

    pub fn zone(&self) -> Tz {
        self.viewer.map_or(Tz::UTC, |viewer| viewer.genesis().calendar.zone)
    }

    /// In the workspace's zone, as periods are.
    pub fn time(&self, time: &Timestamp) -> String {
        time.utc().with_timezone(&self.zone()).format("%-d %b %Y, %H:%M").to_string()
    }

    pub fn exact_time(&self, time: &Timestamp) -> String {
        time.utc().with_timezone(&self.zone()).format("%-d %b %Y, %H:%M:%S%.3f %Z").to_string()
    }

    pub fn time_of_day(&self, time: &Timestamp) -> String {
        time.utc().with_timezone(&self.zone()).format("%H:%M:%S").to_string()
    }

    pub fn number(&self, number: &u64) -> String {
        with_commas(*number)
    }

    pub fn counted(&self, number: impl Borrow<u64>, noun: &str) -> String {
        counted(*number.borrow(), noun)
    }

    pub fn asset(&self, name: &str) -> String {
        format!("/static/{name}?v={}", *assets::VERSION)
    }
}

pub struct Badge {
    /// `good`, `caution`, `bad` or `plain`.
    pub tone: &'static str,
    pub label: String,
}

impl Badge {
    pub fn new(tone: &'static str, label: impl Into<String>) -> Self {
        Self { tone, label: label.into() }
    }

    pub fn verdict(verdict: Verdict) -> Self {
        let tone = match verdict {
            Verdict::Valid => "good",
            Verdict::Unverified => "caution",
            Verdict::Invalid => "bad",
        };
        Self::new(tone, capitalised(verdict.name()))
    }

    pub fn status(status: Status) -> Self {
        Self::labelled(status, status.label())
    }

    pub fn labelled(status: Status, label: &str) -> Self {
        let tone = match status {
            Status::Pass => "good",
            Status::Exception => "bad",
            Status::Open | Status::NeedsDocument => "caution",
            Status::NoEvidence | Status::NotApplicable => "plain",
        };
        Self::new(tone, label)
    }

    pub fn result(control: &ControlResult) -> Self {
        Self::labelled(control.result, control.label())
    }

    pub fn ending(facts: &Facts) -> Self {
        match (facts.ending(), &facts.status) {
            (Ending::Failed, _) => Self::new("bad", "Failed"),
            (Ending::Unfinished, _) => Self::new("caution", "Unfinished"),
            (Ending::Succeeded, Some(status)) if !["success", "ok"].contains(&status.as_str()) => {
                Self::new("plain", shortened(status, 24))
            }
            (Ending::Succeeded, _) => Self::new("plain", "Completed"),
            (Ending::NotStated, _) => Self::new("plain", "Not stated"),
        }
    }
}

/// One of a list of options.
pub struct Choice {
    pub value: String,
    pub label: String,
    pub is_chosen: bool,
}

impl Choice {
    /// The periods on offer, and any chosen ones that are not among them.
    pub fn periods(mut offered: Vec<Period>, chosen: &[Period]) -> Vec<Self> {
        offered.extend(chosen.iter().filter(|period| !offered.contains(period)).cloned().collect::<Vec<_>>());
        let choice = |period: Period| Self {
            is_chosen: chosen.contains(&period),
            label: describe::period(&period),
            value: period.name,
        };
        offered.into_iter().map(choice).collect()
    }

    /// The values are hashes, so that any name survives the trip through a form.
    pub fn agents(viewer: &Viewer, is_chosen: impl Fn(&str, &str) -> bool) -> anyhow::Result<Vec<Self>> {
        let choice = |name: String| {
            let value = viewer.genesis().id.agent(&name).to_string();
            Self { is_chosen: is_chosen(&name, &value), label: name, value }
        };
        Ok(viewer.agents()?.into_iter().map(choice).collect())
    }
}

const NAVIGATION: [(&str, &str, &str, Permission); 11] = [
    (
        "/evidence",
        "Evidence",
        "M12 3 5 6v5.5c0 4.3 2.9 7.9 7 9.5 4.1-1.6 7-5.2 7-9.5V6zM9 12l2.2 2.2L15.2 10",
        Permission::Read,
    ),
    ("/frameworks", "Frameworks", "M4 4h6v6H4zM14 4h6v6h-6zM4 14h6v6H4zM14 17l2.2 2.2L20.5 14.5", Permission::Read),
    ("/runs", "Runs", "M3 12h4l3-8 4 16 3-8h4", Permission::Read),
    ("/signals", "Signals", "M5 21V4M5 5h13l-3 4 3 4H5", Permission::Read),
    ("/registers", "Registers", "M4 5h16v14H4zM4 10h16M4 14.5h16M10 5v14", Permission::Read),
    ("/packs", "Packs", "M4 8h16v12H4zM3 4h18v4H3zM10 12h4", Permission::Read),
    ("/audit-log", "Audit log", "M9 6h11M9 12h11M9 18h11M4 6h1M4 12h1M4 18h1", Permission::Read),
    ("/activity", "Activity", "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM12 7v5l3 2", Permission::Read),
    ("/upload", "Upload", "M12 16V4M7 9l5-5 5 5M4 16v4h16v-4", Permission::Contribute),
    (
        "/verify",
        "Verify a file",
        "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14zM16 16l5 5M8 11l2.2 2.2L14 9.2",
        Permission::Read,
    ),
    (
        "/settings",
        "Settings",
        "M4 7h9M17 7h3M4 17h3M11 17h9M15 5a2 2 0 1 0 0 4 2 2 0 0 0 0-4zM9 15a2 2 0 1 0 0 4 2 2 0 0 0 0-4z",
        Permission::Administer,
    ),
];

const DONE: [(&str, &str); 9] = [
    ("sealed", "Sealed. A checkpoint now signs every entry so far."),
    ("revoked", "Their access has ended, and they are signed out."),
    ("changed", "Saved. The change holds from their next request."),
    ("cancelled", "The invitation no longer works."),
    ("token-revoked", "The token no longer works."),
    ("saved", "Saved, and recorded in the ledger."),
    ("decided", "The decision is recorded in the ledger, in your name."),
    ("rotated", "The new key signs from now on. Back up the data folder, which holds it."),
    ("signed-out", "You are signed out."),
];
