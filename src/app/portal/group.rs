//! The one transaction that a group of submissions shares.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::Arc,
};

use anyhow::{Error, Result, anyhow};
use chrono::TimeDelta;
use tokio::sync::{OwnedSemaphorePermit, oneshot};

use super::{Program, Submitted, TokenRefused};
use crate::{
    app::{ImportReport, Ingested, Workspace, import::Batch, sdk::Events},
    ledger::{Checkpoint, audit::Fault},
    store::Delivery,
};

pub struct Waiting {
    pub program: Arc<Program>,
    pub work: Work,
    /// Its share of the inbox, which is free again once this is dropped.
    pub room: OwnedSemaphorePermit,
}

pub enum Work {
    Records(Batch, Answer<ImportReport>),
    Events(Staging, Answer<Ingested>),
}

pub struct Staging {
    pub events: Events,
    pub idle: TimeDelta,
    /// For the records of the runs that they complete.
    pub completed: Batch,
}

pub type Answer<T> = oneshot::Sender<Result<Submitted<T>>>;

/// A group that is durable, and not yet answered.
pub struct Committed {
    pub head: Checkpoint,
    records: Vec<(Answer<ImportReport>, Option<ImportReport>)>,
    events: Vec<(Answer<Ingested>, Option<Ingested>)>,
}

/// Each submission's outcome, in order. `None` if its token is no longer live.
type Outcomes<T> = Vec<Option<T>>;

impl Committed {
    /// `None` if the commit failed, which everyone in the group has then been told.
    pub fn of(workspace: &Workspace, group: Vec<Waiting>) -> Option<Self> {
        let (mut records, mut events, mut record_answers, mut event_answers) = (vec![], vec![], vec![], vec![]);
        let mut rooms = Vec::new();
        for Waiting { program, work, room } in group {
            rooms.push(room);
            match work {
                Work::Records(batch, answer) => {
                    records.push((program, batch));
                    record_answers.push(answer);
                }
                Work::Events(staging, answer) => {
                    events.push((program, staging));
                    event_answers.push(answer);
                }
            }
        }
        match commit(workspace, records, events) {
            Ok((records, events, head)) => Some(Self {
                head,
                records: record_answers.into_iter().zip(records).collect(),
                events: event_answers.into_iter().zip(events).collect(),
            }),
            Err(error) => {
                record_answers.into_iter().for_each(|answer| drop(answer.send(Err(copy(&error)))));
                event_answers.into_iter().for_each(|answer| drop(answer.send(Err(copy(&error)))));
                None
            }
        }
    }

    pub fn answer(self, failure: Option<&Error>) {
        tell(self.records, &self.head, failure);
        tell(self.events, &self.head, failure);
    }
}

fn commit(
    workspace: &Workspace,
    records: Vec<(Arc<Program>, Batch)>,
    events: Vec<(Arc<Program>, Staging)>,
) -> Result<(Outcomes<ImportReport>, Outcomes<Ingested>, Checkpoint)> {
    let (mut append, now) = (workspace.begin()?, workspace.now());
    // A revocation takes this same lock, so nothing is kept under a token after it.
    let senders = records.iter().map(|(program, _)| program).chain(events.iter().map(|(program, _)| program));
    let mut is_live = HashMap::new();
    for id in senders.map(|program| program.token.id).collect::<HashSet<_>>() {
        is_live.insert(id, append.session().live_token(id, now)?.is_some());
    }
    let mut deliveries = BTreeMap::<String, Delivery>::new();
    let mut note = |program: &Program, Delivery { is_new, problem }| {
        let all = deliveries.entry(program.token.name.clone()).or_default();
        (all.is_new, all.problem) = (all.is_new || is_new, problem.or(all.problem.take()));
    };

    let (senders, batches): (Vec<_>, Vec<_>) = records.into_iter().unzip();
    let admitted = batches.into_iter().zip(&senders).filter(|(_, program)| is_live[&program.token.id]);
    let mut sealed = workspace.seal_batches(&mut append, admitted.map(|(batch, _)| batch).collect())?.into_iter();
    let report_of = |program: &Arc<Program>| {
        let report = is_live[&program.token.id].then(|| sealed.next()).flatten();
        report.inspect(|report| note(program, report.into()))
    };
    let reports = senders.iter().map(report_of).collect();

    let (mut ingested, mut batches) = (Vec::new(), Vec::new());
    for (program, Staging { events, idle, mut completed }) in events {
        let stage = || workspace.stage_events(&mut append, events, idle, &mut completed);
        let outcome = is_live[&program.token.id].then(stage).transpose()?;
        ingested.push(outcome.inspect(|outcome| note(&program, outcome.into())));
        batches.push(completed);
    }
    workspace.seal_batches(&mut append, batches)?;
    for (name, delivery) in &deliveries {
        append.session().note_delivery(workspace.ledger.number, name, delivery, now)?;
    }
    Ok((reports, ingested, append.commit_before_writing_head()?))
}

fn tell<T>(answers: Vec<(Answer<T>, Option<T>)>, head: &Checkpoint, failure: Option<&Error>) {
    for (answer, outcome) in answers {
        let submitted = match (outcome, failure) {
            (None, _) => Err(TokenRefused.into()),
            (_, Some(failure)) => Err(copy(failure)),
            (Some(outcome), None) => Ok(Submitted { outcome, head: head.clone() }),
        };
        // A client that has gone will send it again, and be told that it is a duplicate.
        answer.send(submitted).ok();
    }
}

/// A fault keeps its type, so that each sender is told which check failed.
fn copy(error: &Error) -> Error {
    error.downcast_ref::<Fault>().cloned().map_or_else(|| anyhow!("{error:#}"), Error::from)
}
