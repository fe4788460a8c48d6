use std::io::{Cursor, Write};

use rust_xlsxwriter::{ExcelDateTime, Format, Formula, Workbook, XlsxError};
use simpoll_sheet::Moment;

use crate::{values::read_value, *};

pub const XLS: &[u8] = include_bytes!("../fixtures/cards.xls");

pub fn xlsx(fill: impl FnOnce(&mut Workbook) -> Result<(), XlsxError>) -> Vec<u8> {
    let mut workbook = Workbook::new();
    fill(&mut workbook).unwrap();
    workbook.save_to_buffer().unwrap()
}

/// Both formats hold a title, a number, a merged note and an ICCID stored as a number.
#[test]
fn xls_and_xlsx_give_the_same_cards() {
    let same = xlsx(|workbook| {
        let sheet = workbook.add_worksheet().set_name("卡")?;
        sheet.write(0, 0, "三月卡表")?.write_row(2, 0, ["ICCID", "电话号码", "备注"])?;
        sheet.write(3, 0, A)?.write(3, 1, 1_440_000_111_122_i64)?;
        sheet.merge_range(3, 2, 4, 2, "车队", &Format::new())?.write(4, 0, B)?;
        sheet.write(5, 0, 8.986_012_345_678_9e19).map(drop)
    });
    for file in [XLS, &same] {
        let expected = ["4: {A} 1440000111122 车队", "5: {B} 车队", "6! stored as a number"];
        assert_eq!(check_bytes(file, &expected).rejections[0].sheet.as_deref(), Some("卡"));
    }
}

#[test]
fn each_sheet_has_its_own_header_and_other_sheets_are_named() {
    let file = xlsx(|workbook| {
        workbook.add_worksheet().set_name("Help")?.write(0, 0, "Fill in the next sheet")?;
        workbook.add_worksheet().write_row(0, 0, ["iccid", "note"])?.write_row(1, 0, [A, "x"])?;
        workbook.add_worksheet();
        workbook.add_worksheet().set_name("Old")?.set_hidden(true).write(0, 0, C)?;
        workbook.add_worksheet().write_row(4, 2, ["备注", "卡号"])?.write_row(5, 2, ["y", B])?;
        Ok(())
    });
    let loaded = check_bytes(file, &["2: {A} x", "6: {B} y"]);
    assert_eq!(loaded.summary.skipped_sheets, ["Old", "Help"]);
}

#[test]
fn a_formula_gives_its_result_and_an_error_rejects_its_row() {
    let file = xlsx(|workbook| {
        let sheet = workbook.add_worksheet().write_row(0, 0, ["iccid", "note"])?;
        sheet.write(1, 0, A)?.write(1, 1, Formula::new("=C1").set_result("x"))?;
        sheet.write(2, 0, B)?.write(2, 1, Formula::new("=NA()").set_result("#N/A")).map(drop)
    });
    check_bytes(file, &["2: {A} x", "3! spreadsheet error #N/A"]);
}

#[test]
fn a_date_cell_is_a_day_whatever_its_display_format() {
    let file = xlsx(|workbook| {
        let sheet = workbook.add_worksheet().write_row(0, 0, ["iccid", "value"])?.write(1, 0, A)?;
        let format = Format::new().set_num_format("dd/mm/yy");
        sheet.write_with_format(1, 1, &ExcelDateTime::from_ymd(2027, 2, 1)?, &format).map(drop)
    });
    let day = "2027-02-01".parse().unwrap();
    assert_eq!(read_value(file, |cell| cell.moment()), Ok(Moment::Day(day)));
}

#[test]
fn a_sheet_with_cells_in_far_corners_costs_only_its_cells() {
    let file = xlsx(|workbook| {
        let sheet = workbook.add_worksheet().write(0, 0, "iccid")?;
        sheet.write(1_048_575, 0, A)?.write(1_048_575, 16_383, "x").map(drop)
    });
    assert_eq!(check_bytes(file, &["1048576: {A}"]).summary.unknown_columns, ["column XFD"]);
}

#[test]
fn a_streamed_workbook_whose_headers_disagree_is_read() {
    const FROM_HEADER_TO_FLAGS: usize = 6;
    const SIZES_FOLLOW_THE_DATA: u8 = 8;
    let mut file = xlsx(|workbook| workbook.add_worksheet().write(0, 0, A).map(drop));
    let headers = (0..file.len()).filter(|&at| file[at..].starts_with(b"PK\x03\x04"));
    for at in headers.collect::<Vec<_>>() {
        file[at + FROM_HEADER_TO_FLAGS] ^= SIZES_FOLLOW_THE_DATA;
    }
    check_bytes(file, &["1: {A}"]);
}

fn archive(name: &str, content: &[u8]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
    archive.write_all(content).unwrap();
    archive.finish().unwrap().into_inner()
}

/// Rewrites the unpacked size that the archive declares for its last part of that name.
fn declare_size(file: &mut [u8], name: &str, size: u32) {
    const FROM_SIZE_TO_NAME: usize = 22;
    let at = file.windows(name.len()).rposition(|bytes| bytes == name.as_bytes()).unwrap();
    file[at - FROM_SIZE_TO_NAME..][..4].copy_from_slice(&size.to_le_bytes());
}

#[test]
fn a_workbook_that_unpacks_to_too_much_is_refused_whatever_it_declares() {
    let mut file = xlsx(|workbook| workbook.add_worksheet().write(0, 0, A).map(drop));
    declare_size(&mut file, "xl/worksheets/sheet1.xml", 1 << 30);
    assert!(matches!(load(&file), Err(FileError::TooLarge { of: "bytes when unpacked", .. })));
    declare_size(&mut file, "xl/worksheets/sheet1.xml", 10);
    assert!(matches!(load(&file), Err(FileError::Damaged(_))));
}

#[test]
fn other_archives_and_cut_off_workbooks_are_refused() {
    assert!(matches!(load(archive("cards.csv", A.as_bytes())), Err(FileError::Unsupported(_))));
    let file = xlsx(|workbook| workbook.add_worksheet().write(0, 0, A).map(drop));
    for whole in [XLS, &file] {
        assert!(matches!(load(&whole[..whole.len() / 2]), Err(FileError::Damaged(_))));
    }
}
