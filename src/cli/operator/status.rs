//! `status`.

use anyhow::Result;

use crate::{
    app::Workspace,
    cli::{Exit, output::Out},
    text::counted,
};

pub fn run(workspace: &Workspace, out: &mut Out) -> Result<Exit> {
    let (genesis, agents) = (workspace.genesis(), workspace.agents()?);
    out.line(&genesis.name)?;
    out.field("id", genesis.id)?;
    out.field("time zone", genesis.calendar.zone)?;
    out.field("fingerprint", workspace.public_key()?.fingerprint())?;
    out.field("sources", counted(workspace.trusted()?.list.keys().len() as u64, "trusted key"))?;
    out.field("records", dates(workspace)?.unwrap_or("none yet; add them with `tickmark import PATH`".into()))?;
    agents.iter().try_for_each(|agent| out.field("agent", agent))?;
    Ok(Exit::Done)
}

/// When the workspace's records are from, in words that help to choose a period.
pub fn dates(workspace: &Workspace) -> Result<Option<String>> {
    let calendar = workspace.genesis().calendar;
    let day = |time| format!("{} ({})", calendar.day_of(time), calendar.quarter_of(time));
    Ok(workspace.time_span()?.map(|(first, last)| format!("from {} to {}", day(first), day(last))))
}
