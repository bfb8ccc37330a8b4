//! Drawing a sample from a pack, and handing over its records.

use anyhow::Result;
use askama::Template;

use super::Test;
use crate::{
    app::{
        Refused,
        portal::{Tested, Viewer},
    },
    digest::Digest,
    fieldwork::sample::{Draw, Evaluation, Item, Percent, Plan, Sample, StatisticsError, Workpaper, workpaper},
    web::{
        frame::{Badge, Frame},
        pages::packs::{PackRow, file_stem},
        reply::{Reply, XLSX},
        request::{Fields, Request},
    },
};

#[derive(Template)]
#[template(path = "portal/sample.html")]
struct Page<'a> {
    frame: Frame<'a>,
    row: &'a PackRow,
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
    render(&Test::new(request, viewer)?, None, None)
}

pub fn draw(request: &Request, viewer: &Viewer) -> Result<Reply> {
    submit(request, viewer, |test, order, pin| {
        let tested = viewer.draw_sample(test.pack(), pin, &order.draw)?;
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
        render(test, Some(drawn), None)
    })
}

pub fn download_workpaper(request: &Request, viewer: &Viewer) -> Result<Reply> {
    submit(request, viewer, |test, order, pin| {
        let tested = viewer.draw_sample(test.pack(), pin, &order.draw)?;
        let evaluation = order.deviations.map(|found| order.evaluate(found, &tested)).transpose()?;
        let (subject, sample, Order { draw, plan, confidence, .. }) = (tested.subject(), tested.found(), order);
        let paper = workpaper(&Workpaper { subject, draw, plan: *plan, confidence: *confidence, sample, evaluation })?;
        viewer.note_workpaper_downloaded(test.pack())?;
        Ok(Reply::new(XLSX, paper).saved_as(&test.file_name("workpaper"), "xlsx"))
    })
}

pub fn download_records(request: &Request, viewer: &Viewer) -> Result<Reply> {
    submit(request, viewer, |test, order, _| {
        let records = viewer.disclose(test.pack(), &order.draw)?;
        Ok(Reply::file("application/x-ndjson", records).saved_as(&test.file_name("drawn"), "jsonl"))
    })
}

/// The order is read within the test's turn, since working out a size takes time too.
fn submit(
    request: &Request,
    viewer: &Viewer,
    act: impl FnOnce(&Test<'_>, &Order, Option<Digest>) -> Result<Reply>,
) -> Result<Reply> {
    let test = Test::new(request, viewer)?;
    test.run(|pin| act(&test, &Order::read(request.form())?, pin), |message| render(&test, None, Some(message)))
}

fn render(test: &Test<'_>, drawn: Option<Drawn<'_>>, problem: Option<&str>) -> Result<Reply> {
    Reply::page(&Page {
        frame: Frame::new(test.request, "/packs", "Draw a sample").with_problem(problem),
        row: &test.row,
        file_name: file_stem(&test.row.pack),
        form: test.request.form(),
        sees_content: test.viewer.sees_content(),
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
