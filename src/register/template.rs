//! An empty sheet with a register's headings, to fill in and load.

use super::{FieldKind, Need, Register};
use crate::sheet::{self, Cell, Column, SheetError, Worksheet};

impl Register {
    pub fn csv_template(self) -> String {
        let headings: Vec<_> = self.columns().map(|field| sheet::csv_cell(field.label)).collect();
        format!("\u{feff}{}\r\n", headings.join(","))
    }

    /// A second worksheet says what each column takes.
    pub fn xlsx_template(self) -> Result<Vec<u8>, SheetError> {
        let labels = |kind: FieldKind| kind.options().iter().map(|(_, label)| label.to_string()).collect::<Vec<_>>();
        let choices = |kind: FieldKind| if kind.is_list() { Vec::new() } else { labels(kind) };
        let columns =
            self.columns().map(|field| Column { title: field.label.into(), width: 24, choices: choices(field.kind) });
        let guide = self.columns().map(|field| {
            let takes = match field.kind {
                FieldKind::Line | FieldKind::Paragraph => "Text".into(),
                FieldKind::List => "Several, separated by semicolons".into(),
                FieldKind::Past | FieldKind::Date => {
                    "2026-07-01, or 2026-07-01 14:30 in the workspace's time zone".into()
                }
                FieldKind::Number => "A number".into(),
                FieldKind::Sha256 => "Leave blank: it is worked out from the file".into(),
                FieldKind::OneOf(_) => format!("One of: {}", labels(field.kind).join("; ")),
                FieldKind::SomeOf(_) => format!("Any of: {}", labels(field.kind).join("; ")),
            };
            let need = if field.need == Need::Required { "Required. " } else { "" };
            [format!("The column “{}”", field.label), format!("{need}{takes}"), field.help.into()]
                .map(Cell::Text)
                .into()
        });

        sheet::workbook([
            Worksheet { columns: columns.collect(), ..Worksheet::new(self.schema().title, &[], []) },
            Worksheet::new("Guide", &[("Column", 40), ("Takes", 60), ("Help", 70)], guide),
        ])
    }
}
