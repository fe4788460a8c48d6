use chrono_tz::Asia::Shanghai;
use fastrand::Rng;
use simpoll_sheet::{Column, Format, read};

use crate::{workbooks::XLS, writing::written, *};

fn soup(rng: &mut Rng, pieces: &[&str], most: usize) -> String {
    (0..rng.usize(..=most)).map(|_| *rng.choice(pieces).unwrap()).collect()
}

#[test]
fn no_damage_to_one_row_makes_another_vanish() {
    let pieces = ["\"", "\"", "\"\"", ",", "x", " ", "=", "车", "\t"];
    for seed in 0..500 {
        let rng = &mut Rng::with_seed(seed);
        let mut text = String::from("iccid,note,tags\n");
        for card in 0..8 {
            let quote = if rng.u8(..4) == 0 { "\"" } else { "" };
            text += &format!("{quote}8986012345678901234{card}{quote},{}\n", soup(rng, &pieces, 4));
        }
        assert_eq!(load(&text).unwrap().lines.len(), 8, "seed {seed}:\n{text}");
    }
}

#[test]
fn any_note_survives_being_written_and_read() {
    let pieces = ["\"", ",", ";", "'", "=", "-", "1", "x", " ", "\t", "\n", "车", "＝", "|", "`"];
    let rng = &mut Rng::with_seed(1);
    let notes: Vec<_> = (0..2000).map(|_| soup(rng, &pieces, 6).trim().to_owned()).collect();
    for format in [Format::Csv, Format::Xlsx] {
        let loaded = load(written(format, &notes)).unwrap();
        assert_eq!(loaded.rejections, []);
        for (card, note) in loaded.cards.iter().zip(&notes) {
            assert_eq!(card.note.as_deref().unwrap_or_default(), note, "{format:?}");
        }
    }
}

#[test]
fn sizes_and_dates_are_sane_or_rejected() {
    const VALUE: Column = Column::size("value", &[]);
    let pieces = [
        "0",
        "1",
        "12",
        "999",
        "2027",
        "9999",
        "99999999999999",
        ".",
        ",",
        "-",
        "/",
        ":",
        " ",
        "T",
        "Z",
        "+",
        "e",
        "GB",
        "年",
        "时",
        "Mar",
        "2027-03-15",
        "９",
    ];
    let rng = &mut Rng::with_seed(2);
    let rows: String = (0..20_000).map(|_| format!("{A}|{}\n", soup(rng, &pieces, 7))).collect();
    let (mut sizes, mut moments) = (0, 0);
    read(saved(format!("iccid|value_mb\n{rows}")).path(), &[Column::ICCID, VALUE], |row| {
        let row = row.unwrap();
        if let Ok(size) = row.require(&VALUE, |cell| cell.size()) {
            assert!(size.bytes >= 0);
            sizes += 1;
        }
        if let Ok(moment) = row.require(&VALUE, |cell| cell.moment()) {
            assert!(moment.start(Shanghai) <= moment.end(Shanghai));
            moments += 1;
        }
        ControlFlow::Continue(())
    })
    .unwrap();
    assert!(sizes > 100 && moments > 100, "{sizes} sizes and {moments} dates were understood");
}

#[test]
fn a_corrupted_file_is_read_or_refused_as_the_files_own_fault() {
    let notes = ["车队", "a,\"b\"\nc"];
    for whole in [XLS.to_vec(), written(Format::Xlsx, &notes), written(Format::Csv, &notes)] {
        for seed in 0..300 {
            let rng = &mut Rng::with_seed(seed);
            let mut file = whole.clone();
            for _ in 0..rng.usize(1..6) {
                file[rng.usize(..whole.len())] = rng.u8(..);
            }
            assert!(!matches!(load(file), Err(FileError::Io(_))), "seed {seed}");
        }
    }
}
