//! Ledger entries, grants and periods, in words.

use chrono::{Datelike, TimeDelta};
use chrono_tz::Tz;

use crate::{
    app::Grant,
    keys::TrustedKey,
    ledger::{
        AccessFacts, Action, Content, Decision, Entry, Erasure, Ground, Kind, RowEntry, SignInMethod, TokenScope,
    },
    period::{Calendar, Period},
    text::{capitalised, counted, shortened, with_commas},
    timestamp::Timestamp,
};

pub fn period(period: &Period) -> String {
    if period.name.contains("..") { days(period) } else { period.name.replace("-Q", " Q") }
}

pub fn days(period: &Period) -> String {
    let first = if period.first_day.year() == period.last_day.year() { "%-d %b" } else { "%-d %b %Y" };
    let last = period.last_day.format("%-d %b %Y");
    if period.first_day == period.last_day {
        last.to_string()
    } else {
        format!("{} to {last}", period.first_day.format(first))
    }
}

pub fn agents(names: &[String]) -> String {
    match names.len() {
        0 => "all agents".into(),
        1..=4 => names.iter().map(|name| shortened(name, 60)).collect::<Vec<_>>().join(", "),
        many => counted(many as u64, "agent"),
    }
}

pub fn content(content: Content) -> &'static str {
    match content {
        Content::Full => "with record content",
        Content::Withheld => "without record content",
    }
}

pub fn grant(grant: &Grant, zone: Tz) -> String {
    let periods: Vec<_> = grant.periods.iter().map(period).collect();
    format!(
        "{} · {} · {} · {}",
        periods.join(", "),
        agents(&grant.agents),
        content(grant.content),
        until(grant.expires, zone)
    )
}

pub fn kind(kind: Kind) -> String {
    match kind {
        Kind::Failed => "Failed record".into(),
        Kind::Pack => "Pack closed".into(),
        Kind::Issued => "Pack issued".into(),
        Kind::Row(register) => capitalised(register.schema().noun),
        other => capitalised(&other.to_string()),
    }
}

pub fn entry(entry: &Entry, about: Option<u64>, zone: Tz) -> String {
    let about = about.unwrap_or_default();
    match entry {
        Entry::Workspace(genesis) => format!("{} was created", genesis.name),
        Entry::Key(TrustedKey::Limit(limit)) => format!("The key {:.12}… is {limit}", limit.fingerprint.to_string()),
        Entry::Key(key) => format!("Trusted {}", key.description()),
        Entry::Rotation(rotation) => {
            format!("The workspace's key became {:.12}…", rotation.key.fingerprint().to_string())
        }
        Entry::Row(RowEntry { row, author }) => {
            let title = row.title(Calendar { zone, fiscal_year_start: None });
            format!(
                "{}: {}{}",
                author.name(),
                shortened(&title, 80),
                if row.withdrawn.is_some() { ", withdrawn" } else { "" }
            )
        }
        Entry::Decision(Decision { by, incident, reason }) => match incident {
            Some(incident) => format!("{} linked entry {about} to the incident {}", by.name(), shortened(incident, 60)),
            None => format!("{} dismissed the signals of entry {about}: {}", by.name(), shortened(reason, 120)),
        },
        Entry::Erasure(Erasure { by, ground }) => {
            let ground = if let Ground::Legal(law) = ground { law } else { "the retention period ran out" };
            format!("{} erased the text of entry {about}: {}", by.name(), shortened(ground, 120))
        }
        Entry::Record(record) => {
            let [id, agent] =
                [record.facts.display_id().unwrap_or("No id"), record.facts.agent.as_deref().unwrap_or("no agent")];
            format!("{} from {}", shortened(id, 60), shortened(agent, 60))
        }
        Entry::Recheck(outcome) if outcome.is_failure() => format!("Entry {about} fails under a new key"),
        Entry::Recheck(_) => format!("Entry {about} was rechecked under a new key"),
        Entry::Pack(terms) => {
            format!("{}, {}, {}", period(&terms.period), agents(&terms.agents), content(terms.content))
        }
        Entry::Issued(issued) => format!("Pack {about}, SHA-256 {:.12}…", issued.sha256.to_string()),
        Entry::Gap(lost) => format!("A backup was restored; the ledger had reached {}", counted(lost.size, "entry")),
        Entry::Settings(_) => "The intervals, start days, frameworks or retention changed".into(),
        Entry::Activity(activity) => format!("{}: {}", activity.actor.name(), action(&activity.action, zone)),
    }
}

pub fn action(action: &Action, zone: Tz) -> String {
    match action {
        Action::SignedIn { method: SignInMethod::Password } => "Signed in with a password and code".into(),
        Action::SignedIn { method: SignInMethod::SingleSignOn } => "Signed in through single sign-on".into(),
        Action::SignedIn { method: SignInMethod::AnotherWorkspace } => "Came from another workspace".into(),
        Action::RotatedKey { .. } => "Rotated the workspace's key".into(),
        Action::SignedOut => "Signed out".into(),
        Action::Invited { email: None, .. } => "Invited the first admin".into(),
        Action::Invited { email: Some(email), access } => format!("Invited {email} as {}", role(access, zone)),
        Action::CancelledInvitation { email } => {
            format!("Cancelled the invitation of {}", email.as_deref().unwrap_or("the first admin"))
        }
        Action::Joined { access } => format!("Accepted an invitation as {}", role(access, zone)),
        Action::ChangedAccess { email, access } => format!("Made {email} {}", role(access, zone)),
        Action::Revoked { email } => format!("Revoked the access of {email}"),
        Action::Previewed { email } => format!("Previewed the portal as {email}"),
        Action::CreatedToken { name, scopes, expires } => {
            format!("Created the API token {name} ({}), valid {}", TokenScope::list(scopes), until(*expires, zone))
        }
        Action::RevokedToken { name } => format!("Revoked the API token {name}"),
        Action::TrustedKeys { fingerprints } => {
            format!("Trusted or limited {}", counted(fingerprints.len() as u64, "source key"))
        }
        Action::ChangedSettings => "Changed the settings".into(),
        Action::Uploaded { new, duplicate, failed, unreadable } => {
            let [new, duplicate, failed, unreadable] = [*new, *duplicate, *failed, *unreadable].map(with_commas);
            format!("Uploaded records: {new} new, {duplicate} duplicate, {failed} failed, {unreadable} unreadable")
        }
        Action::SealedWithGaps { entry, missing } => {
            format!("Sealed the run in entry {entry} without {} that never came", counted(*missing, "event"))
        }
        Action::FoundRunsLost { runs } => {
            format!("Could not pull {} that the source had pruned or deleted", counted(*runs, "run"))
        }
        Action::ExpectedFeed { name, hours: Some(hours) } => {
            format!("Let the feed {name} be quiet for {}", counted((*hours).into(), "hour"))
        }
        Action::ExpectedFeed { name, hours: None } => format!("Stopped watching the feed {name}"),
        Action::Sealed => "Sealed the ledger with a checkpoint".into(),
        Action::Verified { intact: true } => "Verified the ledger, which was intact".into(),
        Action::Verified { intact: false } => "Verified the ledger, which FAILED".into(),
        Action::IssuedPack { pack } => format!("Issued pack {pack}"),
        Action::Opened { page, period, entry } => {
            let entry = entry.map(|seq| format!(" {seq}")).unwrap_or_default();
            format!("Opened {page}{entry}{}", period.as_ref().map(|name| format!(" for {name}")).unwrap_or_default())
        }
        Action::Disclosed { pack, records, .. } => {
            format!("Disclosed {} that a sample drew from pack {pack}", counted(*records, "record"))
        }
        Action::Downloaded { file, entry } => match file.as_str() {
            "report" | "workpaper" | "reconciliation" => format!("Downloaded the {file} of pack {entry}"),
            "document" => format!("Downloaded the document of entry {entry}"),
            "proof" => format!("Downloaded the proof of entry {entry}"),
            "checkpoint" => format!("Downloaded a checkpoint of {}", counted(entry.saturating_add(1), "entry")),
            other => format!("Downloaded {other} {entry}"),
        },
    }
}

fn role(access: &AccessFacts, zone: Tz) -> String {
    match access {
        AccessFacts::Admin => "an admin".into(),
        AccessFacts::Member => "a member".into(),
        AccessFacts::Auditor { periods, agents, content: shown, expires } => {
            let agents = if agents.is_empty() { "all agents".into() } else { counted(agents.len() as u64, "agent") };
            format!("an auditor of {}, {agents}, {}, {}", periods.join(", "), content(*shown), until(*expires, zone))
        }
    }
}

/// Names the last day on which it still holds.
fn until(expires: Timestamp, zone: Tz) -> String {
    expires.plus(TimeDelta::seconds(-1)).utc().with_timezone(&zone).format("until %-d %b %Y").to_string()
}
