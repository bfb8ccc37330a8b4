//! Dates and numbers as people write them.

use chrono::{Days, NaiveDate};
use tickmark::sheet::{DateOrder, Moment, MomentError, NumberError, decimal, moment, plain};

#[test]
fn spellings_of_a_day_agree() {
    for text in [
        "2026-07-01",
        "2026/7/1",
        "20260701",
        "1 Jul 2026",
        "01-JUL-26",
        "01JUL2026",
        "July 1, 2026",
        "Wednesday, the 1st of July 2026",
        "01.07.2026",
        "1. 7. 26",
        " 2026-07-01T00:00:00 ",
        "1 Jul 2026 12:00 AM",
    ] {
        assert_eq!(moment(text, None), Ok(Moment::Day("2026-07-01".parse().unwrap())), "{text}");
    }
}

#[test]
fn a_time_is_local_unless_it_has_an_offset() {
    let local = Moment::Local("2026-07-01T14:30:00".parse().unwrap());
    for text in ["2026-07-01 14:30", "1/7/26 2:30 PM", "1/7/26, 2:30\u{202F}p.m.", "14:30 01.07.2026", "20260701T1430"]
    {
        assert_eq!(moment(text, Some(DateOrder::DayFirst)), Ok(local), "{text}");
    }
    let exact = Moment::Exact("2026-07-01T00:00:00Z".parse().unwrap());
    for text in [
        "2026-07-01T00:00:00Z",
        "2026-07-01 10:00:00.000+10",
        "2026-06-30T20:30-03:30",
        "20260701T053000+0530",
        "Wed, 01 Jul 2026 00:00:00 GMT",
        "Wed Jul  1 00:00:00 UTC 2026",
        "1 July 2026 at 10am UTC+10",
    ] {
        assert_eq!(moment(text, None), Ok(exact), "{text}");
    }
    let fraction = Moment::Local("2026-07-01T12:00:01.25".parse().unwrap());
    assert_eq!(moment("2026-07-01 12:00:01,25 pm", None), Ok(fraction));
}

#[test]
fn what_is_no_date_is_refused() {
    for text in [
        "",
        "soon",
        "46204",
        "Jul-26",
        "1/7",
        "2026-02-30",
        "13/13/2026",
        "Monday 1 July 2026",
        "2026-07-01 25:00",
        "2026-07-01 14:30 AM",
        "2026-07-01 14:30 EST",
        "2026-07-01 09:00-17:00",
        "2026-07-01 - 2026-07-02",
        "14:30:00",
    ] {
        assert_eq!(moment(text, Some(DateOrder::DayFirst)), Err(MomentError::NotADate(text.into())));
    }
}

#[test]
fn an_ambiguous_date_needs_the_sheet_to_prove_its_order() {
    let message = "\"1/7/2026\" is ambiguous; write 2026-07-01 for 1 July, or 2026-01-07 for 7 January";
    assert_eq!(moment("1/7/2026", None).unwrap_err().to_string(), message);
    assert!(matches!(moment("1.7.2026", Some(DateOrder::MonthFirst)), Err(MomentError::Ambiguous { .. })));

    let shown_by = |texts: &[&str]| DateOrder::shown_by(texts.iter().copied());
    assert_eq!(shown_by(&["1/7/2026", "n/a", "13/7/2026 9:00"]), Some(DateOrder::DayFirst));
    assert_eq!(shown_by(&["7/13/26", "2026-07-13"]), Some(DateOrder::MonthFirst));
    assert_eq!(shown_by(&["1/7/2026", "7/7/2026", "13 Jul 2026"]), None);
    assert_eq!(shown_by(&["13/7/2026", "7/13/2026"]), None);
}

#[test]
fn no_day_of_a_leap_year_is_misread() {
    let first = NaiveDate::from_ymd_opt(2028, 1, 1).unwrap();
    for day in (0..366).map(|days| first + Days::new(days)) {
        for (pattern, order) in [("%-d/%-m/%y", DateOrder::DayFirst), ("%m-%d-%Y", DateOrder::MonthFirst)] {
            let text = day.format(pattern).to_string();
            assert_eq!(moment(&text, Some(order)), Ok(Moment::Day(day)), "{text}");
            match moment(&text, None) {
                Err(MomentError::Ambiguous { day_first, month_first, .. }) => assert_ne!(day_first, month_first),
                read => assert_eq!(read, Ok(Moment::Day(day)), "{text}"),
            }
        }
    }
}

#[test]
fn numbers_are_read_with_either_mark() {
    for (text, number) in [
        ("1.5", 1.5),
        ("1,5", 1.5),
        ("1 000", 1000.0),
        ("1\u{A0}234,567", 1234.567),
        ("1'000", 1000.0),
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1.234.567", 1_234_567.0),
        ("12,34,567", 1_234_567.0),
        ("0,234", 0.234),
        ("1234.567", 1234.567),
        ("1.2340", 1.234),
        (".5", 0.5),
        ("−4", -4.0),
        ("1,234E+3", 1234.0),
    ] {
        assert_eq!(decimal(text), Ok(number), "{text}");
    }
    let message = "\"1,234\" is ambiguous; write 1234 for thousands, or 1.2340 for a fraction";
    assert_eq!(decimal("1,234").unwrap_err().to_string(), message);
    assert!(matches!(decimal("-999.000"), Err(NumberError::Ambiguous { .. })));
    for text in ["", ".", "-", "NaN", "inf", "1e999", "1 2", "1.2.3", "1,23.4", "4 hours", "1-000", "--1"] {
        assert_eq!(decimal(text), Err(NumberError::NotANumber(text.into())));
    }
}

#[test]
fn headings_compare_without_case_spaces_or_punctuation() {
    assert_eq!([" Run ID* ", "run_id", "RUN-ID:"].map(plain), ["runid"; 3]);
    assert_eq!(plain("Größe (€)"), "größe");
}
