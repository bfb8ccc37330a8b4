//! `register`: loading and listing the registers.

use std::{
    fs::File,
    io::IsTerminal,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

use super::StoreArgs;
use crate::{
    app::{Pending, SavedRows, Workspace},
    cli::{
        Exit,
        files::{check_new, has_ending, read_sheet},
        output::{Out, warn},
        progress::Progress,
    },
    register::{Mistakes, Register},
    sheet::{DateOrder, csv_cell},
    text::with_commas,
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Load a CSV or XLSX sheet, whole or not at all. A row that is already there is corrected
    #[command(after_help = "Example:\n  tickmark register import incidents incidents.xlsx")]
    Import(ImportArgs),
    /// Write an empty sheet with the register's headings
    #[command(after_help = "Example:\n  tickmark register template incidents --out incidents.xlsx")]
    Template {
        /// Such as systems, incidents or documents. `register list` names them all
        kind: Register,
        /// A .xlsx or .csv file [default: CSV on standard output]
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
    },
    /// Print a register's current rows as CSV, or without KIND, the registers
    #[command(after_help = "Example:\n  tickmark register list systems")]
    List {
        /// Such as systems, incidents or documents
        kind: Option<Register>,
    },
}

#[derive(clap::Args)]
pub struct ImportArgs {
    /// Such as systems, incidents or documents. `register list` names them all
    kind: Register,
    /// A CSV, XLSX, XLS or ODS file, with the headings of `register template`
    file: PathBuf,
    /// How to read a date such as 01/02/2026, if the sheet's other dates do not show it
    #[arg(long, value_enum)]
    dates: Option<Order>,
    /// For documents: the folder that holds the files that the sheet names
    #[arg(long, value_name = "DIR")]
    files: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Order {
    DayFirst,
    MonthFirst,
}

impl Command {
    pub fn run(self, store: &StoreArgs, out: &mut Out) -> Result<Exit> {
        match self {
            Self::Import(args) => return store.with(|workspace| args.run(workspace, out)),
            Self::List { kind: Some(register) } => return store.with(|workspace| list(register, workspace, out)),
            Self::List { kind: None } => Register::ALL.iter().try_for_each(|register| {
                out.line(format_args!("{:<12} {}", register.plural(), register.schema().purpose))
            })?,
            Self::Template { kind, out: None } => out.raw(&kind.csv_template())?,
            Self::Template { kind, out: Some(path) } => {
                let is_csv = has_ending(&path, "csv");
                check_new(&path, if is_csv { "csv" } else { "xlsx" })?;
                Pending::write_private(
                    &path,
                    &if is_csv { kind.csv_template().into() } else { kind.xlsx_template()? },
                )?;
                out.line(format_args!("Wrote {}", path.display()))?;
            }
        }
        Ok(Exit::Done)
    }
}

impl ImportArgs {
    fn run(self, workspace: &Workspace, out: &mut Out) -> Result<Exit> {
        let sheet = read_sheet(&self.file)?;
        let order = self
            .dates
            .map(|order| if let Order::DayFirst = order { DateOrder::DayFirst } else { DateOrder::MonthFirst });
        // Only a bare name is looked up, so that a sheet cannot pull other files of this machine into a pack.
        let attach = |name: &str| {
            let path = self
                .files
                .as_ref()
                .filter(|_| Path::new(name).file_name() == Some(name.as_ref()))
                .map(|folder| folder.join(name));
            let keep =
                |path: PathBuf| workspace.keep_document(File::open(&path)?).with_context(|| path.display().to_string());
            path.filter(|path| path.is_file()).map(keep).transpose()
        };
        let saved =
            Progress::during("Loading", |_| workspace.import_sheet(workspace.reader(self.kind, order), &sheet, attach));
        match saved.map_err(anyhow::Error::downcast::<Mistakes>) {
            Ok(SavedRows { new, corrected, unchanged, other_columns }) => {
                if !other_columns.is_empty() {
                    warn(format_args!("Not columns of this register, and not loaded: {}", other_columns.join(", ")));
                }
                let [new, corrected, unchanged] = [new, corrected, unchanged].map(with_commas);
                out.line(format_args!(
                    "{}: {new} new, {corrected} corrected, {unchanged} unchanged",
                    self.kind.schema().title
                ))?;
                Ok(Exit::Done)
            }
            Err(Ok(Mistakes(mistakes))) => {
                mistakes.iter().for_each(|mistake| warn(format_args!("{}: {mistake}", self.file.display())));
                warn("Nothing was loaded. Correct the sheet, and load it again.");
                Ok(Exit::Invalid)
            }
            Err(Err(error)) => Err(error),
        }
    }
}

fn list(register: Register, workspace: &Workspace, out: &mut Out) -> Result<Exit> {
    out.raw(&register.csv_template())?;
    for version in workspace.book(&[register])?.current(register) {
        let shown = register.columns().map(|field| version.row.shown(field, workspace.genesis().calendar));
        let line = shown.map(|text| csv_cell(&text).into_owned()).collect::<Vec<_>>().join(",");
        // A terminal must not be steered by the text, but a file must load again as it was.
        if std::io::stdout().is_terminal() { out.line(line) } else { out.raw(&(line + "\r\n")) }?;
    }
    Ok(Exit::Done)
}
