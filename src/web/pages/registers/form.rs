//! The form that adds a row, or corrects one.

use std::fs::File;

use actix_web::http::StatusCode;
use anyhow::Result;
use askama::Template;

use super::{keeper, path, row_link};
use crate::{
    app::{NotFound, Refused, Workspace, portal::Viewer},
    register::{Field, FieldKind, Mistake, Mistakes, Need, Register, Row},
    text::{capitalised, visible},
    web::{
        frame::{Choice, Frame},
        reply::{Reply, link},
        request::{Fields, Request},
    },
};

/// A document of 100 MiB, and the fields beside it.
pub const MOST_MIB: usize = 101;

#[derive(Template)]
#[template(path = "portal/row_form.html")]
struct Page<'a> {
    frame: Frame<'a>,
    register: Register,
    action: String,
    back: String,
    is_correction: bool,
    /// Each with the field that it is in, if any.
    mistakes: Vec<(Option<&'static Field>, String)>,
    sections: Vec<(Option<&'static str>, Vec<Input>)>,
    /// The name and hash of a file that is already here.
    attached: Option<(&'a str, &'a str)>,
    agents: Vec<String>,
}

struct Input {
    field: &'static Field,
    value: String,
    choices: Vec<Choice>,
    is_fixed: bool,
    help: String,
    mistake: Option<String>,
}

impl Input {
    fn is_required(&self) -> bool {
        self.field.need == Need::Required
    }

    fn is_file(&self) -> bool {
        self.field.name == "file"
    }

    fn is_wide(&self) -> bool {
        self.is_file() || matches!(self.field.kind, FieldKind::Paragraph)
    }

    fn blank_label(&self) -> &'static str {
        match self.field.need {
            Need::Required => "Choose…",
            Need::Decision => "Not yet decided",
            _ => "Not stated",
        }
    }
}

struct Form<'a> {
    request: &'a Request,
    viewer: &'a Viewer,
    workspace: &'a Workspace,
    register: Register,
    /// The entry that is being corrected, and its row.
    based_on: Option<(u64, Row)>,
}

/// The address may fill in any field.
pub fn blank(request: &Request, viewer: &Viewer) -> Result<Reply> {
    Form::new(request, viewer, request.segment("register")?, None)?.render(&request.query, &[])
}

pub fn add(request: &Request, viewer: &Viewer) -> Result<Reply> {
    Form::new(request, viewer, request.segment("register")?, None)?.submit()
}

/// Whichever of the row's entries is named, the form starts from the latest.
pub fn filled(request: &Request, viewer: &Viewer) -> Result<Reply> {
    let named = viewer.row_at(request.segment("row")?)?;
    let (book, calendar) = (viewer.as_member()?.book(&[named.register])?, viewer.genesis().calendar);
    let latest = book.history(named.register, &named.key()).last().ok_or(NotFound)?;
    let mut fields = Fields::default();
    for field in named.register.columns() {
        match field.kind.options() {
            [] => fields.push(field.name.into(), latest.row.shown(field, calendar)),
            _ => latest.row.values(field.name).iter().for_each(|id| fields.push(field.name.into(), id.clone())),
        }
    }
    Form::new(request, viewer, named.register, Some((latest.seq, latest.row.clone())))?.render(&fields, &[])
}

pub fn correct(request: &Request, viewer: &Viewer) -> Result<Reply> {
    let seq = request.segment("row")?;
    let row = viewer.row_at(seq)?;
    Form::new(request, viewer, row.register, Some((seq, row)))?.submit()
}

impl<'a> Form<'a> {
    fn new(request: &'a Request, viewer: &'a Viewer, register: Register, based_on: Option<(u64, Row)>) -> Result<Self> {
        Ok(Self { request, viewer, workspace: keeper(viewer, register)?, register, based_on })
    }

    fn submit(&self) -> Result<Reply> {
        let (mut fields, mut mistakes) = (Fields::default(), Vec::new());
        // The first value under a name is the one that counts, so these take the place of the form's own.
        match self.attachment().map_err(anyhow::Error::downcast::<Refused>) {
            Ok(Some(file)) => {
                ["file", "sha256"].into_iter().zip(file).for_each(|(name, value)| fields.push(name.into(), value))
            }
            Ok(None) => {}
            Err(Ok(Refused(cause))) => mistakes.push(Mistake { row: None, column: Some("File".into()), cause }),
            Err(Err(error)) => return Err(error),
        }
        self.request.form().pairs().for_each(|(name, value)| fields.push(name.into(), value.into()));

        match self.workspace.reader(self.register, None).row(|field| self.typed(field, &fields)) {
            Err(Mistakes(found)) => mistakes.extend(found),
            Ok(_) if !mistakes.is_empty() => {}
            Ok(row) => match self.workspace.save_row(row, self.based_on.as_ref().map(|(seq, _)| *seq)) {
                Ok(seq) => {
                    let query = [("period", self.period()), ("done", "saved")];
                    return Ok(Reply::redirect(&link(&format!("/rows/{seq}"), query)));
                }
                Err(error) => mistakes.extend(error.downcast::<Mistakes>()?.0),
            },
        }
        Ok(self.render(&fields, &mistakes)?.with_status(StatusCode::BAD_REQUEST))
    }

    /// A new name and hash for the document's file, both empty to remove it. The file is kept at once, so that a
    /// mistake elsewhere in the form does not cost a second upload.
    fn attachment(&self) -> Result<Option<[String; 2]>> {
        match self.request.body.files.first().filter(|_| self.register == Register::Document) {
            Some(upload) => {
                let hash = self.workspace.keep_document(File::open(&upload.path)?)?;
                Ok(Some([upload.name.clone(), hash.to_string()]))
            }
            None => Ok(self.request.form().filled("detach").map(|_| Default::default())),
        }
    }

    fn typed(&self, field: &Field, fields: &Fields) -> String {
        let typed = match field.kind {
            FieldKind::SomeOf(_) => Vec::from_iter(fields.all(field.name)).join(";"),
            _ => fields.text(field.name).replace("\r\n", "\n"),
        };
        // A page spells out hidden characters, so a field that comes back as it was shown keeps its real text.
        let kept = self.based_on.as_ref().map(|(_, row)| row.shown(field, self.viewer.genesis().calendar));
        kept.filter(|kept| self.is_fixed(field) || kept.split('\n').map(visible).eq(typed.split('\n'))).unwrap_or(typed)
    }

    fn is_fixed(&self, field: &Field) -> bool {
        self.based_on.is_some() && self.register.schema().key.contains(&field.name)
    }

    fn period(&self) -> &str {
        self.request.query.text("period")
    }

    fn render(&self, fields: &Fields, mistakes: &[Mistake]) -> Result<Reply> {
        let (register, noun) = (self.register, self.register.schema().noun);
        let field_of =
            |mistake: &Mistake| register.columns().find(|field| mistake.column.as_deref() == Some(field.label));
        let mistakes: Vec<_> =
            mistakes.iter().map(|mistake| (field_of(mistake), capitalised(&mistake.cause))).collect();
        let mut sections = vec![(None, Vec::new())];
        for field in register.columns().filter(|field| field.name != "sha256") {
            sections.extend(field.section.map(|section| (Some(section), Vec::new())));
            let choice = |(id, label): &(&str, &str)| Choice {
                value: id.to_string(),
                label: label.to_string(),
                is_chosen: fields.all(field.name).any(|chosen| chosen == *id),
            };
            let input = Input {
                field,
                value: self.typed(field, fields),
                choices: field.kind.options().iter().map(choice).collect(),
                is_fixed: self.is_fixed(field),
                help: help(field),
                mistake: mistakes.iter().find(|(place, _)| *place == Some(field)).map(|(_, cause)| cause.clone()),
            };
            sections.last_mut().expect("it starts with one").1.push(input);
        }
        let (title, action, back) = match &self.based_on {
            None => (format!("New {noun}"), format!("{}/new", path(register)), path(register)),
            Some((seq, _)) => {
                (format!("Correct this {noun}"), format!("/rows/{seq}/correct"), row_link(*seq, self.period()))
            }
        };
        Reply::page(&Page {
            frame: Frame::new(self.request, "/registers", title),
            register,
            action: link(&action, [("period", self.period())]),
            back,
            is_correction: self.based_on.is_some(),
            mistakes,
            sections,
            attached: fields.filled("file").zip(fields.filled("sha256")),
            agents: self.viewer.agents()?,
        })
    }
}

fn help(field: &Field) -> String {
    let format = match field.kind {
        FieldKind::List => "Put semicolons between several.",
        _ if field.name == "file" => "Up to 100 MiB. Its hash is sealed, and packs for its period hold it.",
        _ => "",
    };
    format!("{} {format}", field.help).trim().into()
}
