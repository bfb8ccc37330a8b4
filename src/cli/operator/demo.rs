//! `demo`. It never touches a real store: it ignores the environment's folder, database and key.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::serve;
use crate::{
    app::{PackRequest, demo},
    cli::{Exit, files::is_new_or_empty, output::Out, progress::Progress, verify},
    text::counted,
    web::{DEFAULT_LISTEN, PublicUrl},
};

#[derive(clap::Args)]
pub struct Args {
    /// Where to serve the portal [default: 127.0.0.1:8080, or any free port]
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
    /// Stop after verifying the pack
    #[arg(long, conflicts_with = "listen")]
    no_serve: bool,
}

impl Args {
    /// Uses `folder` if it is new or empty, and otherwise the first free one of `tickmark-demo`, `tickmark-demo-2`…
    pub fn run(self, folder: Option<PathBuf>, out: &mut Out) -> Result<Exit> {
        let folder = folder.unwrap_or_else(free_folder);
        ensure!(
            is_new_or_empty(&folder),
            "{} is not empty, and the demo needs a folder of its own; leave out --data",
            folder.display()
        );
        let listener = match &self.listen {
            _ if self.no_serve => None,
            Some(address) => Some(serve::listen(address)?),
            None => Some(serve::listen(DEFAULT_LISTEN).or_else(|_| serve::listen("127.0.0.1:0"))?),
        };
        out.line(format_args!("Making a sample workspace in {}", folder.display()))?;
        out.flush()?;
        let demo = Progress::during("Making records", |_| demo::build(&folder))?;
        let [earlier, later] =
            demo.quarters.each_ref().map(|quarter| folder.join(format!("sample-{}.zip", quarter.name)));
        for (quarter, path) in demo.quarters.iter().zip([&earlier, &later]) {
            super::pack::issue(&demo.workspace, PackRequest::of(&quarter.name), path)?;
        }
        let records = counted(demo.records, "made-up record");
        out.line(format_args!("Sealed {records}, one of them tampered with, and built a pack for each quarter."))?;
        out.line("Now checking the later pack as an auditor would:")?;
        out.line("")?;
        // On one line, since shells differ in how a line is continued.
        let sources: String =
            demo.source_keys.iter().map(|path| format!(" --trust-records {}", path.display())).collect();
        let [pack, key, since] = [&later, &demo.workspace_key, &earlier].map(|path| path.display());
        out.line(format_args!("$ tickmark verify {pack} --trust {key}{sources} --since {since}"))?;
        out.flush()?;

        let (trust, trust_records) = (vec![demo.workspace_key.clone()], demo.source_keys.to_vec());
        let exit = verify::Args {
            paths: vec![later.clone()],
            trust,
            trust_records,
            since: Some(earlier),
            ..Default::default()
        }
        .run()?;
        out.line("")?;
        out.line(format_args!("Unzip {} and open report.pdf to read it.", later.display()))?;
        out.line(format_args!("Other commands reach this workspace with --data {}.", folder.display()))?;
        let Some(listener) = listener.filter(|_| exit == Exit::Done) else { return Ok(exit) };

        let (site, [lead, auditor]) = (PublicUrl::from(listener.local_addr()?), demo.invitations()?);
        out.line(
            "To try the portal, open one of these one-time links. Each asks for a password and an authenticator app.",
        )?;
        out.line(format_args!("  Compliance lead  {}", site.invitation(&lead)))?;
        out.line(format_args!("  Auditor          {}", site.invitation(&auditor)))?;
        serve::serve(demo.deployment, listener, serve::settings(site), out)
    }
}

fn free_folder() -> PathBuf {
    let names = ["tickmark-demo".to_owned()].into_iter().chain((2..).map(|number| format!("tickmark-demo-{number}")));
    names.map(PathBuf::from).find(|folder| is_new_or_empty(folder)).expect("the names do not run out")
}
