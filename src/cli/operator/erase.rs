//! `erase`.

use anyhow::{Result, ensure};

use crate::{
    app::Workspace,
    cli::{
        Exit,
        output::{Out, warn},
        progress::Progress,
    },
    text::counted,
};

#[derive(clap::Args)]
pub struct Args {
    /// The ids of the runs or receipts
    #[arg(value_name = "ID", required_unless_present = "expired", requires = "ground")]
    ids: Vec<String>,
    /// The law that calls for it. Packs show this, so name no person
    #[arg(long, value_name = "TEXT")]
    ground: Option<String>,
    /// Erase everything that is past the retention setting. `serve` does this daily
    #[arg(long, conflicts_with_all = ["ids", "ground"])]
    expired: bool,
}

impl Args {
    pub fn run(self, workspace: &Workspace, out: &mut Out) -> Result<Exit> {
        let progress = Progress::new("Erasing, and rewriting the database");
        let erased = match self.ground {
            Some(ground) => workspace.erase_runs(&self.ids, &ground)?,
            None => {
                ensure!(
                    workspace.settings()?.retention_months.is_some(),
                    "nothing expires; set that with `tickmark settings --retention MONTHS`"
                );
                workspace.erase_expired()?
            }
        };
        drop(progress);
        out.line(format_args!(
            "Erased the text of {}. Their entries and proofs stay.",
            counted(erased.records, "record")
        ))?;
        for pack in erased.packs.values() {
            out.line(format_args!(
                "Still in pack {} of {}, SHA-256 {}",
                pack.closing, pack.terms.period.name, pack.issued.sha256
            ))?;
        }
        erased.held.iter().for_each(|(hold, count)| {
            warn(format_args!("Not erased: {} under the legal hold {hold}", counted(*count, "record")))
        });
        erased.not_found.iter().for_each(|id| warn(format_args!("Not erased: no record with the id {id} has a text")));
        Ok(if self.expired || (erased.held.is_empty() && erased.not_found.is_empty()) {
            Exit::Done
        } else {
            Exit::Invalid
        })
    }
}
