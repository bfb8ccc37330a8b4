//! Group commit. Submissions wait in their workspace's inbox. One thread takes all that are waiting and makes them one
//! durable commit, so a busy server syncs no more often than a quiet one. A second thread then writes the head to
//! the data folder and answers them, while the first is already on the next group.

use std::{
    panic::{self, AssertUnwindSafe},
    sync::{Arc, mpsc},
    thread,
    time::Duration,
};

use anyhow::{Context, Result, anyhow};
use tokio::sync::{Semaphore, oneshot};

use super::{
    Program,
    group::{Answer, Committed, Waiting, Work},
};
use crate::{app::Workspace, ledger::Checkpoint};

/// What became of a submission, and a signed head from when it was durable.
pub struct Submitted<T> {
    pub outcome: T,
    pub head: Checkpoint,
}

/// A submission that is waiting for its commit. Dropping this does not withdraw it.
pub struct Ticket<T>(oneshot::Receiver<Result<Submitted<T>>>);

impl<T> Ticket<T> {
    pub async fn redeem(self) -> Result<Submitted<T>> {
        self.0.await.context("committing a submission panicked")?
    }
}

#[derive(Debug, thiserror::Error)]
#[error("Too much is waiting to be committed. Send it again in a moment")]
pub struct Busy;

pub(super) struct Inbox {
    queue: mpsc::Sender<Waiting>,
    /// In bytes.
    room: Arc<Semaphore>,
}

impl Inbox {
    pub fn start(workspace: Workspace) -> Arc<Self> {
        let (ledger, database) = (workspace.ledger.clone(), workspace.ledger.database.clone());
        let logged = in_groups(move |_| {
            // If it fails, a commit will do the same work, and report it.
            database.copy_log().ok();
            thread::sleep(Duration::from_millis(150));
        });
        let committed = in_groups(move |groups: Vec<Committed>| {
            // Until the folder has the head, a rollback of the database would go unnoticed. The latest covers all.
            let written = groups.last().map_or(Ok(()), |latest| ledger.write_head(&latest.head));
            groups.into_iter().for_each(|group| group.answer(written.as_ref().err()));
            logged.send(()).ok();
        });
        let queue = in_groups(move |waiting| {
            if let Some(group) = Committed::of(&workspace, waiting) {
                committed.send(group).ok();
            }
        });
        Arc::new(Self { queue, room: Arc::new(Semaphore::new(ROOM)) })
    }

    /// `prepare` is called only if there is room for `size` bytes.
    pub fn post<T>(
        &self,
        program: &Arc<Program>,
        size: usize,
        prepare: impl FnOnce(Answer<T>) -> Result<Work>,
    ) -> Result<Ticket<T>> {
        let room = self.room.clone().try_acquire_many_owned((size + OVERHEAD).try_into()?).map_err(|_| Busy)?;
        let (answer, ticket) = oneshot::channel();
        let waiting = Waiting { program: program.clone(), work: prepare(answer)?, room };
        self.queue.send(waiting).map_err(|_| anyhow!("the thread that commits submissions has stopped"))?;
        // A commit passes between two threads at every statement, and must not wait each time for a burst of checks.
        thread::yield_now();
        Ok(Ticket(ticket))
    }
}

/// Starts a thread that handles, each time, everything that was sent since the last.
fn in_groups<T: Send + 'static>(handle: impl Fn(Vec<T>) + Send + 'static) -> mpsc::Sender<T> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        while let Ok(first) = receiver.recv() {
            let group = [first].into_iter().chain(receiver.try_iter()).collect();
            // A panic rolls back, and drops the group's answers, which tells each sender.
            panic::catch_unwind(AssertUnwindSafe(|| handle(group))).ok();
        }
    });
    sender
}

/// Twice the largest body that may wait.
const ROOM: usize = 130 << 20;
const OVERHEAD: usize = 4096;
