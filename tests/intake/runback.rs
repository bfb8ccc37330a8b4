//! A stand-in for a Runback deployment, written from its documented behaviour.

use std::sync::{Arc, Mutex, MutexGuard};

use chrono::{DateTime, Utc};
use serde_json::{Value, json};

use crate::{
    harness::recorder,
    loopback::{self, Answer, Asked},
    support::records::events,
};

pub const KEY: &str = "rb_live_0123456789abcdef0123456789abcdef0123456789abcdef";

pub struct Runback {
    pub address: String,
    state: Arc<Mutex<State>>,
}

pub struct State {
    pub runs: Vec<Run>,
    /// Each request's path and query.
    pub asked: Vec<String>,
    /// Sees each request first, and may change the runs or answer in the server's place.
    pub meddle: Meddler,
    /// The most runs on a page.
    pub page: usize,
    random: fastrand::Rng,
}

type Meddler = Box<dyn FnMut(&Asked, &mut Vec<Run>) -> Option<Answer> + Send>;

pub struct Run {
    pub id: String,
    pub started: DateTime<Utc>,
    pub status: &'static str,
    pub events: Vec<Value>,
}

impl Run {
    pub fn new(id: &str, started: DateTime<Utc>) -> Self {
        Self { id: id.into(), started, status: "success", events: events(id, "billing", &started.to_rfc3339()) }
    }
}

impl Runback {
    pub fn holding(runs: Vec<Run>) -> Self {
        let (meddle, random) = (Box::new(|_: &Asked, _: &mut Vec<Run>| None), fastrand::Rng::with_seed(11));
        let state = Arc::new(Mutex::new(State { runs, asked: Vec::new(), meddle, page: 200, random }));
        let shared = state.clone();
        Self { address: loopback::serve(move |asked| shared.lock().unwrap().answer(&asked)), state }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// How many records were asked for since this was last called.
    pub fn downloads(&self) -> usize {
        self.state().asked.drain(..).filter(|path| path.contains("/audit")).count()
    }
}

impl State {
    fn answer(&mut self, asked: &Asked) -> Answer {
        self.asked.push(format!("{}?{}", asked.url.path(), asked.url.query().unwrap_or_default()));
        if asked.authorization != format!("Bearer {KEY}") {
            return Answer::new(401, json!({"error": format!("Invalid API key: {}", asked.authorization)}));
        }
        if let Some(answer) = (self.meddle)(asked, &mut self.runs) {
            return answer;
        }
        match asked.url.path_segments().unwrap().collect::<Vec<_>>()[..] {
            ["api", "runs"] => self.list(asked),
            ["api", "runs", id, "audit"] => self.record(&form_urlencoded::parse(id.as_bytes()).next().unwrap().0),
            _ => Answer::new(404, "<html>Not found</html>"),
        }
    }

    fn list(&mut self, asked: &Asked) -> Answer {
        let number = |name, default| asked.query(name).map_or(default, |text| text.parse().unwrap());
        let (limit, offset) = (number("limit", 50).clamp(1, self.page), number("offset", 0));
        let [from, to] =
            ["from", "to"].map(|name| asked.query(name).map(|time| time.parse::<DateTime<Utc>>().unwrap()));
        // There is no tie-break, so runs that started together come in another order each time.
        self.random.shuffle(&mut self.runs);
        self.runs.sort_by_key(|run| std::cmp::Reverse(run.started));
        let within = self.runs.iter().filter(|run| from <= Some(run.started) && to.is_none_or(|to| run.started <= to));
        let row = |run: &Run| json!({"run_id": run.id, "status": run.status, "started_at": run.started.to_rfc3339()});
        let rows: Vec<_> = within.skip(offset).take(limit).map(row).collect();
        Answer::new(200, json!({"count": rows.len(), "runs": rows, "limit": limit, "offset": offset}))
    }

    /// It is built and signed at each download.
    fn record(&mut self, id: &str) -> Answer {
        let Some(run) = self.runs.iter().find(|run| run.id == id) else {
            return Answer::new(404, json!({"error": "Run not found"}));
        };
        let mut record = recorder().sign(run.events.clone());
        (record["manifest"]["run_id"], record["manifest"]["generated_at"]) = (json!(id), json!(Utc::now()));
        Answer::new(200, format!("{record:#}"))
    }
}
