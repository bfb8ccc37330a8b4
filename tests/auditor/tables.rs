//! Tables as people save them, and the workbooks that we write.

use std::io::{Cursor, Read, Write};

use rust_xlsxwriter::{ExcelDateTime, Format, Formula, Workbook};
use tickmark::sheet::{self, Cell, Column, SheetError, Worksheet, plain};
use zip::{ZipArchive, ZipWriter, write::SimpleFileOptions};

/// Each row as `number: cell|cell`.
fn read(bytes: impl AsRef<[u8]>) -> Result<Vec<String>, SheetError> {
    let table = sheet::read(bytes.as_ref(), |cells| cells.iter().any(|cell| plain(cell) == "id"))?;
    Ok(table.rows.iter().map(|row| format!("{}: {}", row.number, row.cells.join("|"))).collect())
}

fn xlsx(fill: impl FnOnce(&mut rust_xlsxwriter::Worksheet)) -> Vec<u8> {
    let mut book = Workbook::new();
    book.add_worksheet().write(0, 0, "Read me first").unwrap();
    book.add_worksheet().set_hidden(true).write_column(0, 0, ["id", "hidden"]).unwrap();
    fill(book.add_worksheet().write(0, 0, "Title").unwrap().write(2, 0, "id").unwrap());
    book.save_to_buffer().unwrap()
}

#[test]
fn a_total_or_a_code_fence_below_the_table_is_not_read_as_data() {
    assert_eq!(read("id,hours\na,1\nb,2\nGrand Total:,3\n"), Err(SheetError::TotalRow { row: 4 }));
    assert_eq!(read("id,hours\nTotal,1\nb,2\n").unwrap(), ["1: id|hours", "2: Total|1", "3: b|2"]);
    assert_eq!(read("```csv\nid,hours\na,1\n```\n").unwrap(), ["2: id|hours", "3: a|1"]);
}

#[test]
fn separators_and_encodings_give_the_same_table() {
    let clean = "id,owner\n1,\"Müller, Jürgen\"\n2,Société Générale\n";
    let semicolons = "id;owner\r\n1;Müller, Jürgen\r\n2;Société Générale";
    let tabs = "\u{FEFF}id\towner\r\n1\tMüller, Jürgen\r\n2\tSociété Générale\r\n";
    for bytes in [
        clean.into(),
        format!("\u{FEFF}{clean}").into(),
        clean.replace('\n', ",,\r").into(),
        format!("sep=^\r\n{}", semicolons.replace(';', " ^ ")).into(),
        encoding_rs::WINDOWS_1252.encode(semicolons).0.into_owned(),
        tabs.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        tabs.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<u8>>(),
    ] {
        assert_eq!(read(bytes).unwrap(), ["1: id|owner", "2: 1|Müller, Jürgen", "3: 2|Société Générale"]);
    }
    let russian = encoding_rs::WINDOWS_1251.encode("id;owner\n1;Отдел внутреннего аудита\n").0;
    assert_eq!(read(russian).unwrap()[1], "2: 1|Отдел внутреннего аудита");
}

#[test]
fn rows_are_numbered_as_a_spreadsheet_numbers_them() {
    let text = "\nRegister, July\n\nid;note\n1;\"two\nlines\"\n;\n\n\n=\"007\"\n";
    for text in [text.into(), text.replace('\n', "\r\n")] {
        assert_eq!(read(text).unwrap(), ["4: id|note", "5: 1|two\nlines", "9: 007|"]);
    }
}

#[test]
fn csv_that_would_be_misread_is_refused() {
    assert_eq!(read("id,note\n1,\"open\n2,b\n"), Err(SheetError::OpenQuote { row: 2 }));
    assert_eq!(read("id,note\n1,\"open\n2,\"b\"\n3,c\n"), Err(SheetError::OpenQuote { row: 2 }));
    assert_eq!(read("id,note\n1,a\n2,b, c\n"), Err(SheetError::TooManyCells { row: 3, separator: ',' }));
    assert_eq!(read("name\nx\n"), Err(SheetError::NoHeading));
    assert_eq!(read(""), Err(SheetError::NoHeading));
    assert_eq!(read(b"%PDF-1.7\n\0\x01"), Err(SheetError::NotATable));
}

#[test]
fn workbook_cells_become_what_a_person_would_type() {
    let bytes = xlsx(|page| {
        for (row, time, format) in
            [(3, "2026-07-01", "d/m/yy"), (4, "2026-07-01 14:30:00", "m/d/yy h:mm"), (5, "14:30:00", "h:mm")]
        {
            let time = ExcelDateTime::parse_from_str(time).unwrap();
            page.write_with_format(row, 0, &time, &Format::new().set_num_format(format)).unwrap();
        }
        page.write_row(7, 0, [42.0, 0.1 + 0.2, 999_999_999_999_999.0]).unwrap();
        page.write(8, 0, true).unwrap().write(8, 2, " padded\u{A0}").unwrap();
        page.write(1_000_000, 16_000, " ").unwrap();
    });
    let rows =
        ["4: 2026-07-01", "5: 2026-07-01 14:30:00", "6: 14:30:00", "8: 42|0.3|999999999999999", "9: TRUE||padded"];
    assert_eq!(read(bytes).unwrap()[1..], rows);
}

#[test]
fn a_cell_whose_value_is_lost_is_named() {
    let rounded = xlsx(|page| _ = page.write(3, 1, 1_234_567_890_123_456.0).unwrap());
    assert_eq!(read(rounded), Err(SheetError::RoundedNumber { cell: "B4".into() }));
    let failed = xlsx(|page| _ = page.write(4, 0, Formula::new("=NA()").set_result("#N/A")).unwrap());
    assert_eq!(read(failed), Err(SheetError::ErrorCell { cell: "A5".into(), shown: "#N/A".into() }));
}

#[test]
fn a_table_split_over_worksheets_is_not_half_read() {
    let mut book = Workbook::new();
    for month in ["July", "August"] {
        book.add_worksheet().set_name(month).unwrap().write_column(0, 0, ["id", month]).unwrap();
    }
    let split = SheetError::SplitTable { first: "July".into(), second: "August".into() };
    assert_eq!(read(book.save_to_buffer().unwrap()), Err(split));
}

#[test]
fn an_opendocument_table_is_read() {
    let content = r#"<office:document-content><office:body><office:spreadsheet><table:table table:name="One">
        <table:table-row table:number-rows-repeated="2"><table:table-cell/></table:table-row>
        <table:table-row><table:table-cell/><table:table-cell office:string-value="ID"/></table:table-row>
        <table:table-row><table:table-cell office:date-value="2026-07-01"/><table:table-cell office:value="7"/>
        <table:table-cell office:date-value="2026-07-01T14:30:00"/></table:table-row>
        </table:table></office:spreadsheet></office:body></office:document-content>"#;
    let content: String = content.lines().map(str::trim).collect();
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in [
        ("mimetype", "application/vnd.oasis.opendocument.spreadsheet"),
        ("META-INF/manifest.xml", "<manifest:manifest/>"),
        ("content.xml", &content),
    ] {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    assert_eq!(read(zip.finish().unwrap().into_inner()).unwrap(), ["3: |ID", "4: 2026-07-01|7|2026-07-01 14:30:00"]);
}

#[test]
fn a_million_ids_are_read_and_limits_are_named() {
    let ids: String = (0..1_000_000).map(|number| format!("r{number}\n")).collect();
    let table = sheet::read(format!("id\n{ids}").as_bytes(), |_| true).unwrap();
    assert_eq!((table.rows.len(), table.rows[1_000_000].cells[0].as_str()), (1_000_001, "r999999"));

    assert_eq!(read(vec![0; (128 << 20) + 1]), Err(SheetError::TooLarge("128 MiB for a table's file")));
    let mut bomb = xlsx(|_| {});
    let directory = memchr::memmem::find(&bomb, b"PK\x01\x02").unwrap();
    bomb[directory + 24..directory + 28].copy_from_slice(&(1u32 << 30).to_le_bytes());
    assert_eq!(read(bomb), Err(SheetError::TooLarge("512 MiB for a workbook once unpacked")));

    let mut liar = xlsx(|_| {});
    let directory = memchr::memmem::rfind(&liar, b"xl/worksheets/sheet3.xml").unwrap() - 46;
    liar[directory + 24..directory + 28].copy_from_slice(&10u32.to_le_bytes());
    assert!(matches!(read(liar), Err(SheetError::Unreadable(_))));
}

#[test]
fn written_text_stays_text() {
    let texts = ["=1+1", "+1", "-1", "@SUM(A1)", "1234567890123456", "007", "_x0041_", "a\u{1}b", "<r>x</r>"];
    let mut rows: Vec<_> = texts.iter().map(|text| vec![Cell::Text((*text).into()), Cell::Number(7)]).collect();
    rows.push(vec![Cell::Text("😀".repeat(20_000)), Cell::Number(u64::MAX)]);
    let column = |title: &str, choices| Column { title: title.into(), width: 20, choices };
    let columns = vec![column("id", Vec::new()), column("result", vec!["yes, agreed".into(), "no".repeat(200)])];
    let sheets = || [Worksheet { columns: Vec::clone(&columns), ..Worksheet::new("Runs", &[], Vec::clone(&rows)) }];
    let bytes = sheet::workbook(sheets()).unwrap();
    assert_eq!(bytes, sheet::workbook(sheets()).unwrap());

    let rows = read(&bytes).unwrap();
    let expected: Vec<_> = (2..).zip(texts).map(|(number, text)| format!("{number}: {text}|7")).collect();
    assert_eq!(rows[1..=texts.len()], expected);
    assert!(rows.last().unwrap().ends_with("😀… [cut from 20,000 characters]|18446744073709551615"));

    let (mut archive, mut xml) = (ZipArchive::new(Cursor::new(bytes)).unwrap(), String::new());
    archive.by_name("xl/worksheets/sheet1.xml").unwrap().read_to_string(&mut xml).unwrap();
    for part in ["state=\"frozen\"", "<autoFilter ref=\"A1:B11\"", "<formula1>DropDowns!$A$1:$A$2</formula1>"] {
        assert!(xml.contains(part), "no {part} in {xml}");
    }
    assert!(!xml.contains("<f>"));
}
