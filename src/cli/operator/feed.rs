//! `feed list`, `feed expect` and `feed forget`.

use anyhow::Result;

use crate::{
    app::Workspace,
    cli::{Exit, output::Out},
    text::counted,
    timestamp::Timestamp,
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show when each source was last heard from. Exits with 1 if any has a warning
    #[command(after_help = "Example:\n  tickmark feed list")]
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Set how long a source may be quiet before it is warned about
    #[command(after_help = "Example:\n  tickmark feed expect monthly-export --hours 800")]
    Expect {
        /// As `feed list` prints it
        name: String,
        /// The longest silence that is normal for it
        #[arg(long)]
        hours: u32,
    },
    /// Stop watching a source that was retired. It comes back if it delivers again
    #[command(after_help = "Example:\n  tickmark feed forget https://runback.example.com")]
    Forget {
        /// As `feed list` prints it
        name: String,
    },
}

impl Command {
    pub fn run(self, workspace: &Workspace, out: &mut Out) -> Result<Exit> {
        let (name, hours) = match self {
            Self::List { json } => return list(workspace, json, out),
            Self::Expect { name, hours } => (name, Some(hours)),
            Self::Forget { name } => (name, None),
        };
        workspace.expect_feed(&name, hours)?;
        out.line(match hours {
            Some(hours) => format!("{name} may be quiet for {}", counted(hours.into(), "hour")),
            None => format!("No longer watching {name}"),
        })?;
        Ok(Exit::Done)
    }
}

fn list(workspace: &Workspace, as_json: bool, out: &mut Out) -> Result<Exit> {
    let health = workspace.feed_health()?;
    if as_json {
        out.json(&health)?;
    } else {
        for feed in &health.feeds {
            out.line(&feed.name)?;
            out.field("last heard", feed.heard.map_or("never".into(), Timestamp::brief))?;
            feed.warnings.iter().try_for_each(|warning| out.field("warning", warning))?;
            if feed.lost_runs > 0 {
                out.field("pruned", counted(feed.lost_runs, "run"))?;
            }
        }
        let [feeds, staged] = [counted(health.feeds.len() as u64, "feed"), counted(health.staged_runs, "SDK run")];
        out.line(format_args!("{feeds}; {staged} not yet sealed"))?;
    }
    Ok(if health.ailing() == 0 { Exit::Done } else { Exit::Invalid })
}
