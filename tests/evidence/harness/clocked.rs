//! The use cases at a time that the test chooses. Every call into `tickmark::app` is here.

use std::sync::Arc;

use anyhow::Result;
use serde_json::Value;
use tickmark::{
    app::{ClockJump, Config, Deployment, NewWorkspace, PackRequest, Pending, TrustRequest, Workspace},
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
        let operator = Self(Sandbox::new());
        let calendar = Calendar { zone: chrono_tz::UTC, fiscal_year_start: None };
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
        Moment { operator: self, config: Config::new(self.path("data")) }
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
