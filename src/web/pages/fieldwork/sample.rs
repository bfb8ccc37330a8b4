//! Drawing a sample from a pack, and handing over its records.

use anyhow::Result;
use askama::Template;

use super::{fingerprint, take_turn};
use crate::{
    app::{
        Refused,
        portal::{StoredPack, Tested, Viewer},
    },
    fieldwork::sample::{Draw, Evaluation, Item, Percent, Plan, Sample, StatisticsError, Workpaper, workpaper},
    web::{
        frame::{Badge, Frame},
        pages::{
            packs::{PackRow, file_stem},
            problem::show_again,
        },
        reply::{Reply, XLSX},
        request::{Fields, Request},
    },
};

#[derive(Template)]
#[template(path = "portal/sample.html")]
struct Page<'a> {
    frame: Frame<'a>,
    row: PackRow,
    file_name: String,
    form: &'a Fields,
    sees_content: bool,
    drawn: Option<Drawn<'a>>,
}

struct Drawn<'a> {
    order: &'a Order,
    sample: &'a Sample,
    count: u64,
    items: &'a [Item],
    is_pinned: bool,
    withheld: u64,
    erased: u64,
    /// Each with whether it is within the tolerable rate, if there is one.
    limits: Vec<(Evaluation, Option<Badge>)>,
}

/// What the form asks for.
struct Order {
    draw: Draw,
    plan: Option<Plan>,
    confidence: Percent,
    deviations: Option<u64>,
}

pub fn form(request: &Request, viewer: &Viewer) -> Result<Reply> {
    render(request, viewer, &viewer.pack(request.segment("pack")?)?, None, None)
}

pub fn draw(request: &Request, viewer: &Viewer) -> Result<Reply> {
    submit(request, viewer, |pack, order| {
        let tested = viewer.draw_sample(pack.closing, fingerprint(request)?, &order.draw)?;
        let sample = tested.found();
        let count = sample.items.len() as u64;
        let mut deviations: Vec<_> = (0..=count.min(3)).chain(order.deviations).collect();
        deviations.sort_unstable();
        deviations.dedup();
        let limit = |found| {
            let standing = order.plan.map(|plan| match plan.tolerates(found, count) {
                true => Badge::new("good", format!("Within {}", plan.tolerable)),
                false => Badge::new("bad", format!("Above {}", plan.tolerable)),
            });
            Ok((order.evaluate(found, &tested)?, standing))
        };
        let drawn = Drawn {
            order,
            sample,
            count,
            items: &sample.items[..sample.items.len().min(MOST_LISTED)],
            is_pinned: tested.subject().pack.is_pinned,
            withheld: sample.items.iter().filter(|item| !item.has_text).count() as u64,
            erased: viewer.erased_among(sample)?,
            limits: deviations.into_iter().map(limit).collect::<Result<_, Refused>>()?,
        };
        render(request, viewer, pack, Some(drawn), None)
    })
}

pub fn download_workpaper(request: &Request, viewer: &Viewer) -> Result<Reply> {
    submit(request, viewer, |pack, order| {
        let tested = viewer.draw_sample(pack.closing, fingerprint(request)?, &order.draw)?;
        let evaluation = order.deviations.map(|found| order.evaluate(found, &tested)).transpose()?;
        let (subject, sample, Order { draw, plan, confidence, .. }) = (tested.subject(), tested.found(), order);
        let paper = workpaper(&Workpaper { subject, draw, plan: *plan, confidence: *confidence, sample, evaluation })?;
        viewer.note_workpaper_downloaded(pack.closing)?;
        Ok(Reply::new(XLSX, paper).saved_as(&format!("{}-workpaper", file_stem(pack)), "xlsx"))
    })
}

pub fn download_records(request: &Request, viewer: &Viewer) -> Result<Reply> {
    submit(request, viewer, |pack, order| {
        let records = viewer.disclose(pack.closing, &order.draw)?;
        Ok(Reply::file("application/x-ndjson", records).saved_as(&format!("{}-drawn", file_stem(pack)), "jsonl"))
    })
}

fn submit(request: &Request, viewer: &Viewer, act: impl FnOnce(&StoredPack, &Order) -> Result<Reply>) -> Result<Reply> {
    let pack = viewer.pack(request.segment("pack")?)?;
    let attempt = || {
        // Working out a size takes time too.
        let _seat = take_turn(request, viewer)?;
        act(&pack, &Order::read(request.form())?)
    };
    attempt().or_else(|error| show_again(error, |message| render(request, viewer, &pack, None, Some(message))))
}

fn render(
    request: &Request,
    viewer: &Viewer,
    pack: &StoredPack,
    drawn: Option<Drawn<'_>>,
    problem: Option<&str>,
) -> Result<Reply> {
    Reply::page(&Page {
        frame: Frame::new(request, "/packs", "Draw a sample").with_problem(problem),
        row: PackRow::new(pack.clone()),
        file_name: file_stem(pack),
        form: request.form(),
        sees_content: viewer.sees_content(),
        drawn,
    })
}

impl Order {
    fn read(form: &Fields) -> Result<Self, Refused> {
        let percent = |name: &str, usual: &str| {
            form.filled(name).unwrap_or(usual).parse::<Percent>().map_err(|cause| Refused(format!("{name}: {cause}")))
        };
        let whole = |name: &str| {
            let read = |text: &str| text.parse::<u64>().map_err(|_| Refused(format!("{name}: give a whole number")));
            form.filled(name).map(read).transpose()
        };
        let seed = form.text("seed").parse().map_err(|cause: &str| Refused(cause.into()))?;
        let confidence = percent("confidence", "95")?;
        let (size, plan) = match (whole("size")?, form.filled("tolerable")) {
            (Some(size), None) => (size, None),
            (None, Some(_)) => {
                let plan =
                    Plan { confidence, tolerable: percent("tolerable", "")?, expected: percent("expected", "0")? };
                (plan.size().map_err(refusal)?, Some(plan))
            }
            _ => return Err(Refused("give either a size or a tolerable rate".into())),
        };
        Refused::unless(
            (1..=10_000).contains(&size),
            "the portal draws 1 to 10,000 items; the tickmark command draws more",
        )?;
        Evaluation::of(0, size, confidence).map_err(refusal)?;
        Ok(Self { draw: Draw { seed, size }, plan, confidence, deviations: whole("deviations")? })
    }

    /// For a POSIX shell, since people paste the command.
    fn quoted_seed(&self) -> String {
        format!("'{}'", self.draw.seed.as_str().replace('\'', r"'\''"))
    }

    fn is_found(&self, limit: &Evaluation) -> bool {
        self.deviations == Some(limit.deviations)
    }

    fn evaluate(&self, deviations: u64, tested: &Tested<Sample>) -> Result<Evaluation, Refused> {
        Evaluation::of(deviations, tested.found().items.len() as u64, self.confidence).map_err(refusal)
    }
}

fn refusal(error: StatisticsError) -> Refused {
    Refused(error.to_string())
}

const MOST_LISTED: usize = 500;
/// The form's fields, which the download buttons send again.
const FIELDS: [&str; 7] = ["seed", "size", "tolerable", "expected", "confidence", "deviations", "fingerprint"];
