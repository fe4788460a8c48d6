use std::io;

use simpoll_sheet::{Format, Value, Writer};

use crate::*;

pub fn written(format: Format, notes: &[impl AsRef<str>]) -> Vec<u8> {
    let file = NamedTempFile::new().unwrap();
    let mut writer = Writer::new(format, &["iccid", "note", "id"], file.reopen().unwrap()).unwrap();
    for note in notes {
        writer.row([A.into(), note.as_ref().into(), Value::Integer(-7)]).unwrap();
    }
    writer.finish().unwrap();
    std::fs::read(file).unwrap()
}

#[test]
fn csv_keeps_iccids_and_formulas_as_text_in_excel() {
    let file = written(Format::Csv, &["=1+1", "@x", "车"]);
    let expected = "\u{feff}iccid,note,id\r\n{A}\t,'=1+1,-7\r\n{A}\t,'@x,-7\r\n{A}\t,车,-7\r\n";
    assert_eq!(String::from_utf8(file).unwrap(), expand(expected));
}

#[test]
fn xlsx_stores_text_as_text_and_no_formula() {
    let file = written(Format::Xlsx, &["=1+1", "{=1+1}"]);
    let mut archive = zip::ZipArchive::new(io::Cursor::new(file)).unwrap();
    let sheet = io::read_to_string(archive.by_name("xl/worksheets/sheet1.xml").unwrap()).unwrap();
    assert!(sheet.contains(&format!("<t>{A}</t>")) && sheet.contains("<t>=1+1</t>"), "{sheet}");
    assert!(!sheet.contains("<f"), "{sheet}");
}

#[test]
fn awkward_text_reads_back_unchanged() {
    let notes = [
        "=1+1", "'=1", "'123", "''", "=\"x\"", "-", "007", "a,b;c", "\"q\"", "一\n二", "ＡＢ",
        "_x000D_", "<b>&amp;", "iccid",
    ];
    for format in [Format::Csv, Format::Xlsx] {
        let loaded = load(written(format, &notes)).unwrap();
        let read: Vec<_> = loaded.cards.iter().map(|card| card.note.as_deref().unwrap()).collect();
        assert_eq!(read, notes, "{format:?}");
    }
}

#[test]
fn a_receiver_that_goes_away_is_an_error() {
    for format in [Format::Csv, Format::Xlsx] {
        let write_all = || {
            let mut writer = Writer::new(format, &["n"], io::Cursor::new([0; 2000]))?;
            (0..20_000).try_for_each(|number| writer.row([Value::Integer(number)]))?;
            writer.finish()
        };
        assert!(write_all().is_err(), "{format:?}");
    }
}
