//! Writes laid-out pages as a PDF/A file.

use printpdf::{
    Color, LinePoint, OffsetDateTime, Op, PaintMode, PdfConformance, PdfDocument, PdfPage, PdfParseErrorSeverity,
    PdfSaveOptions, Point, Polygon, PolygonRing, Pt, Rgb, WindingOrder,
};

use super::drawing::{Drawing, Form, Placed, Shape};
use super::embedding::Subsets;
use super::theme::{Colour, PAGE_HEIGHT, PAGE_WIDTH};
use super::{Layout, PdfError};
use crate::{
    report::document::Document,
    text::{shortened, visible},
};

const CORNER_RADIUS: f32 = 2.5;

pub fn write(document: &Document, layout: &Layout) -> Result<Vec<u8>, PdfError> {
    let mut pdf = PdfDocument::new(&metadata(&document.title));
    let created = OffsetDateTime::from_unix_timestamp(document.created.timestamp()).map_err(PdfError::Date)?;
    let info = &mut pdf.metadata.info;
    info.conformance = PdfConformance::A2B_2011_PDF_1_7;
    info.subject = metadata(&document.subtitle);
    (info.creator, info.producer) = ("Tickmark".into(), "Tickmark".into());
    (info.creation_date, info.modification_date, info.metadata_date) = (created, created, created);

    let mut subsets = Subsets::default();
    for page in &layout.pages {
        pdf.pages.push(PdfPage::new(Pt(PAGE_WIDTH).into(), Pt(PAGE_HEIGHT).into(), operations(page, &mut subsets)));
    }
    subsets.embed(&mut pdf)?;
    for bookmark in &layout.bookmarks {
        pdf.add_bookmark(&metadata(&bookmark.title), bookmark.page);
    }

    let mut warnings = Vec::new();
    let bytes = pdf.save(&PdfSaveOptions { subset_fonts: false, ..PdfSaveOptions::default() }, &mut warnings);
    match warnings.into_iter().find(|warning| warning.severity == PdfParseErrorSeverity::Error) {
        Some(error) => Err(PdfError::Write(error.msg)),
        None => Ok(bytes),
    }
}

/// PDF/A limits the length of a string.
fn metadata(text: &str) -> String {
    shortened(&visible(text), 500)
}

fn operations(page: &Drawing, subsets: &mut Subsets) -> Vec<Op> {
    let mut operations = Vec::new();
    let mut current = None;
    let mut change_colour = |colour| (current.replace(colour) != Some(colour)).then(|| fill_colour(colour));
    for shape in &page.shapes {
        operations.extend(change_colour(shape.item.colour));
        operations.push(fill(shape));
    }
    for line in &page.lines {
        operations.extend(change_colour(line.item.style.colour));
        subsets.show(&line.item, line.x, PAGE_HEIGHT - line.y, &mut operations);
    }
    operations
}

fn fill_colour(Colour(colour): Colour) -> Op {
    let [_, red, green, blue] = colour.to_be_bytes().map(|channel| f32::from(channel) / 255.0);
    Op::SetFillColor { col: Color::Rgb(Rgb::new(red, green, blue, None)) }
}

fn fill(shape: &Placed<Shape>) -> Op {
    let point = |(x, y): (f32, f32), bezier| LinePoint {
        p: Point { x: Pt(shape.x + x), y: Pt(PAGE_HEIGHT - shape.y - y) },
        bezier,
    };
    let straight = |corners: &[(f32, f32)]| corners.iter().map(|&corner| point(corner, false)).collect();
    let points = match shape.item.form {
        Form::Polygon(corners) => straight(corners),
        Form::Rectangle { width, height } => straight(&[(0.0, 0.0), (width, 0.0), (width, height), (0.0, height)]),
        Form::Rounded { width, height } => rounded_corners(width, height)
            .into_iter()
            .flat_map(|[start, first, second, end]| {
                [point(start, false), point(first, true), point(second, true), point(end, false)]
            })
            .collect(),
    };
    let rings = vec![PolygonRing { points }];
    Op::DrawPolygon { polygon: Polygon { rings, mode: PaintMode::Fill, winding_order: WindingOrder::NonZero } }
}

/// One Bézier curve for each corner, clockwise from the top left.
fn rounded_corners(width: f32, height: f32) -> [[(f32, f32); 4]; 4] {
    let radius = CORNER_RADIUS.min(width / 2.0).min(height / 2.0);
    // Control points this far from the corner give a quarter circle.
    let pull = radius * 0.448;
    [
        [(0.0, radius), (0.0, pull), (pull, 0.0), (radius, 0.0)],
        [(width - radius, 0.0), (width - pull, 0.0), (width, pull), (width, radius)],
        [(width, height - radius), (width, height - pull), (width - pull, height), (width - radius, height)],
        [(radius, height), (pull, height), (0.0, height - pull), (0.0, height - radius)],
    ]
}
