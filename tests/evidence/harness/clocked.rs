//! The use cases at a time that the test chooses. Every call into `tickmark::app` is here.

use std::sync::Arc;

use anyhow::Result;
use serde_json::Value;
use tickmark::{
    app::{ClockJump, Config, Deployment, NewWorkspace, PackRequest, Pending, Ruling, TrustRequest, Workspace},
    controls::Framework,
    input,
    keys::{PublicKey, TrustedKey},
    period::Calendar,
    timestamp::Timestamp,
};

use super::{
    operator::{Issued, Operator},
    runs::recorder,
};
use crate::support::Sandbox;

impl Operator {
    /// A workspace in UTC that was made, and came to trust the recorder, at `time`.
    pub fn founded(time: &str) -> Self {
        Self::founded_in(time, chrono_tz::UTC)
    }

    pub fn founded_in(time: &str, zone: chrono_tz::Tz) -> Self {
        let operator = Self(Sandbox::new());
        let calendar = Calendar { zone, fiscal_year_start: None };
        let deployment = Deployment::create(operator.at(time).config).unwrap();
        let workspace = deployment.init(NewWorkspace { name: "Acme".into(), calendar, sample: false }).unwrap();
        let key = TrustedKey::Key(PublicKey::from_pem(&recorder().pem()).unwrap());
        workspace.trust(TrustRequest { keys: vec![key], ..Default::default() }).unwrap();
        operator.write("workspace.pem", workspace.public_key().unwrap().pem());
        operator
    }

    pub fn at(&self, time: &str) -> Moment<'_> {
        let (now, mut moment) = (Timestamp::parse(time).unwrap(), self.now());
        moment.config.clock = Arc::new(move || now);
        moment
    }

    pub fn now(&self) -> Moment<'_> {
        Moment { operator: self, config: self.config() }
    }
}

pub struct Moment<'a> {
    operator: &'a Operator,
    config: Config,
}

impl Moment<'_> {
    pub fn accepting_a_jump(mut self) -> Self {
        self.config.clock_jump = ClockJump::Accept;
        self
    }

    /// Returns how many were new.
    pub fn import(&self, records: &[Value]) -> Result<u64> {
        self.operator.write_lines("records.jsonl", records);
        let path = self.operator.path("records.jsonl");
        self.open(|workspace| Ok(workspace.import(|sink| input::read_path(&path, sink), &mut |_| {})?.new))
    }

    pub fn load(&self, register: &str, sheet: &str) -> Result<()> {
        let register = register.parse().unwrap();
        self.open(|workspace| {
            workspace.import_sheet(workspace.reader(register, None), sheet.as_bytes(), |_| Ok(None)).map(drop)
        })
    }

    pub fn dismiss(&self, seq: i64) {
        self.open(|workspace| {
            workspace.decide_signals(&[seq as u64], &Ruling { incident: None, reason: "Retried".into() })
        })
        .unwrap();
    }

    /// The row behind each, soonest first.
    pub fn unmet_clocks(&self) -> Vec<String> {
        self.open(Workspace::unmet_clocks).unwrap().into_iter().map(|(_, clock)| clock.subject).collect()
    }

    pub fn rotate(&self) {
        self.open(|workspace| workspace.rotate_key(None)).unwrap();
    }

    pub fn add_framework(&self, text: &str) {
        self.open(|workspace| workspace.add_framework(&Framework::parse(text.into())?)).unwrap();
    }

    /// Returns how many were erased under this retention.
    pub fn erase_expired(&self, months: Option<u32>) -> u64 {
        self.open(|workspace| workspace.change_settings(|settings| settings.retention_months = months)).unwrap();
        self.open(Workspace::erase_expired).unwrap().records
    }

    /// Issues a pack that must be VALID.
    #[track_caller]
    pub fn pack(&self, period: &str) -> Issued {
        self.pack_while(period, &|| {})
    }

    /// Calls `meanwhile` after each shard is written.
    #[track_caller]
    pub fn pack_while(&self, period: &str, meanwhile: &dyn Fn()) -> Issued {
        let copy = Some(Pending::private(&self.operator.path("pack.zip")).unwrap());
        self.open(|workspace| workspace.issue_pack(PackRequest::of(period), copy, &|_, _| meanwhile())).unwrap();
        self.operator.valid_pack("pack.zip")
    }

    fn open<T>(&self, act: impl FnOnce(&Workspace) -> Result<T>) -> Result<T> {
        let deployment = Deployment::open(self.config.clone())?;
        act(&deployment.workspace(None)?)
    }
}
