//! A made-up insurer's workspace, with two quarters of activity. It goes through the same import as real records.

mod agents;
mod receipts;
mod registers;
mod runs;

use std::{
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use anyhow::{Context, Result};
use chrono::{DateTime, Datelike, TimeDelta, Utc};
use chrono_tz::Tz;
use fastrand::Rng;
use serde_json::{Value, json};

use super::{
    Access, Config, Deployment, GrantRequest, ImportCounts, NewWorkspace, Pending, Token, TrustRequest, Workspace,
    system_clock,
};
use crate::{
    input::{Found, Place},
    keys::{SigningKey, TrustedKey},
    ledger::{Actor, Content},
    period::{Calendar, Period},
    record::runback::seal,
    timestamp::Timestamp,
};

pub struct Demo {
    pub deployment: Deployment,
    pub workspace: Workspace,
    /// The two quarters, oldest first.
    pub quarters: [Period; 2],
    /// The public keys that an auditor would be given by another channel.
    pub workspace_key: PathBuf,
    pub source_keys: [PathBuf; 2],
    pub records: u64,
}

impl Demo {
    /// For the compliance lead, and for an auditor of the later quarter.
    pub fn invitations(&self) -> Result<[Token; 2]> {
        let periods = vec![self.quarters[1].name.clone()];
        let grant =
            self.workspace.grant(GrantRequest { periods, agents: Vec::new(), content: Content::Full, until: None })?;
        let invite = |email: &str, access| self.workspace.invite(Some(&email.parse()?), &access);
        Ok([invite(LEAD, Access::Admin)?, invite("auditor@assurance.example", Access::Auditor(grant))?])
    }
}

/// Makes the workspace in `folder`, for the last two whole quarters.
pub fn build(folder: &Path) -> Result<Demo> {
    let quarter_before = |instant: Timestamp| {
        let current = CALENDAR.period(&CALENDAR.quarter_of(instant))?;
        anyhow::Ok(CALENDAR.period(&CALENDAR.quarter_of(stamp(current.start.utc() - TimeDelta::days(1))))?)
    };
    let now = system_clock()();
    let later = quarter_before(now)?;
    let quarters = [quarter_before(later.start)?, later];

    // The ledger's clock follows the story, and then the real time.
    let story_time = Arc::new(Mutex::new(Some(stamp(quarters[0].start.utc() - TimeDelta::days(7)))));
    let set_time = |time| *story_time.lock().expect("the clock does not panic") = time;
    let shared = story_time.clone();
    let clock = Arc::new(move || shared.lock().expect("the clock does not panic").unwrap_or_else(|| system_clock()()));
    let deployment = Deployment::create(Config { clock, ..Config::new(folder.into()) })?;
    let workspace =
        deployment.init(NewWorkspace { name: "Example Mutual".into(), calendar: CALENDAR, sample: true })?;

    let mut story =
        Story { random: Rng::with_seed(230), recorder: SigningKey::generate(), signers: receipts::Signers::new() };
    let mut keys = story.signers.trusted();
    keys.push(TrustedKey::Key(story.recorder.public()));
    workspace.trust(TrustRequest { keys, ..TrustRequest::default() })?;

    let lead = workspace.acting_as(Actor::Person(LEAD.into()));
    registers::set_up(&lead, quarters[0].first_day)?;

    let mut imported = 0;
    let days: Vec<_> = quarters
        .iter()
        .flat_map(Period::days)
        .map(|day| CALENDAR.period(&format!("{day}..{day}")))
        .collect::<Result<_, _>>()?;
    for (number, week) in days.chunks(7).enumerate() {
        let mut records = week.iter().map(|day| story.day(day)).collect::<Result<Vec<_>>>()?.concat();
        if number == TAMPERED_WEEK {
            tamper(&mut records).context("the week has no payment to tamper with")?;
        }
        set_time(week.last().map(|day| day.end));
        let first_entry = workspace.ledger.head()?.size;
        imported += import(&workspace, &records)?.new;
        registers::keep_up(&lead, number, [week[0].first_day, week[week.len() - 1].last_day], first_entry)?;
        workspace.checkpoint()?;
    }
    set_time(None);
    registers::open_an_incident(&lead)?;

    let [workspace_key, recorder_key, signer_records] =
        ["workspace.pub.pem", "recorder.pub.pem", "receipt-signers.txt"].map(|name| folder.join(name));
    Pending::write_private(&workspace_key, workspace.public_key()?.pem().as_bytes())?;
    Pending::write_private(&recorder_key, story.recorder.public().pem().as_bytes())?;
    Pending::write_private(&signer_records, story.signers.text_records().as_bytes())?;
    Ok(Demo {
        deployment,
        workspace,
        quarters,
        workspace_key,
        source_keys: [recorder_key, signer_records],
        records: imported,
    })
}

struct Story {
    random: Rng,
    /// Stands for the company's own Runback deployment.
    recorder: SigningKey,
    signers: receipts::Signers,
}

impl Story {
    fn day(&mut self, day: &Period) -> Result<Vec<Value>> {
        let is_weekend = day.first_day.weekday().number_from_monday() > 5;
        let mut records = Vec::new();
        for agent in &agents::ALL {
            let usual = if is_weekend { agent.weekend_runs } else { agent.weekday_runs };
            for _ in 0..self.random.u32(usual / 2..=usual + usual / 2) {
                let start = day.start.utc() + TimeDelta::milliseconds(self.random.i64(8 * HOUR_MS..19 * HOUR_MS));
                let run = runs::Run::play(agent, start, &mut self.random);
                records.extend(run.payment.as_ref().map(|payment| self.signers.receipt(payment)));
                records.push(seal(run.events, &self.recorder, day.end)?);
            }
        }
        Ok(records)
    }
}

/// Lowers the amount of one payment after it was signed.
fn tamper(records: &mut [Value]) -> Option<()> {
    let mut events = records.iter_mut().filter_map(|record| record.get_mut("events")?.as_array_mut()).flatten();
    let payment = events.find(|event| event["tool_name"] == agents::PAYMENT_TOOL && event["error"].is_null())?;
    payment["input"]["amount"] = json!(95);
    Some(())
}

fn import(workspace: &Workspace, records: &[Value]) -> Result<ImportCounts> {
    let found = |record: &Value| Found { place: Place::whole("demo"), content: Ok(record.to_string().into_bytes()) };
    workspace.import(|sink| records.iter().try_for_each(|record| sink.take(found(record))), &mut |_| {})
}

fn stamp(instant: DateTime<Utc>) -> Timestamp {
    Timestamp::new(instant).expect("the story is set near the present")
}

const LEAD: &str = "lead@mutual.example";
const CALENDAR: Calendar = Calendar { zone: Tz::Australia__Sydney, fiscal_year_start: Some(7) };
/// In the second quarter.
const TAMPERED_WEEK: usize = 19;
const HOUR_MS: i64 = 3_600_000;
