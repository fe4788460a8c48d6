use chrono_tz::{America::Santiago, Asia::Shanghai};
use simpoll_sheet::{Cell, Column, Moment, read};

use crate::*;

const VALUE: Column = Column::size("value", &["流量"]);

pub fn read_value<T>(
    file: impl AsRef<[u8]>,
    parse: impl Fn(Cell) -> Result<T, String>,
) -> Result<T, String> {
    let mut value = Err("no row".into());
    read(saved(file).path(), &[Column::ICCID, VALUE], |row| {
        value = row.map_err(|row| row.message).and_then(|row| row.require(&VALUE, &parse));
        ControlFlow::Continue(())
    })
    .unwrap();
    value
}

fn size(heading: &str, cell: &str) -> Result<i64, String> {
    read_value(format!("iccid,{heading}\n{A},\"{cell}\""), |cell| Ok(cell.size()?.bytes))
}

fn moment(cell: &str) -> Result<Moment, String> {
    read_value(format!("iccid,value\n{A},\"{cell}\""), |cell| cell.moment())
}

#[test]
fn sizes_are_powers_of_1024() {
    for cell in [
        "1.5GB",
        "1.5 g",
        "1,5 GiB",
        "1,536 MB",
        "1 536兆",
        "１．５ＧＢ",
        "1,572,864.00 KB",
        "1.572.864 KB",
    ] {
        assert_eq!(size("value", cell), Ok(3 << 29), "{cell}");
    }
    assert_eq!(size("value", "0,500 KB"), Ok(512));
    assert_eq!(size("value", "0.1GB"), Ok(107_374_182));
}

#[test]
fn a_heading_gives_its_unit_to_cells_that_have_none() {
    for heading in [
        "value_mb",
        "Value (MB)",
        "value in MB",
        "流量（单位：M）",
        "流量/MB",
        "Value (MBytes)",
        "流量（兆字节）",
    ] {
        assert_eq!(size(heading, "2"), Ok(2 << 20), "{heading}");
        assert_eq!(size(heading, "2GB"), Ok(2 << 30), "{heading}");
    }
    assert_eq!(size("value_bytes", "2"), Ok(2));
}

#[test]
fn a_heading_whose_unit_only_ends_in_a_known_one_gives_none() {
    for heading in ["Value (petabytes)", "流量（万字节）"] {
        assert!(size(heading, "2").unwrap_err().contains("no unit"), "{heading}");
        assert_eq!(size(heading, "2GB"), Ok(2 << 30), "{heading}");
    }
}

#[test]
fn a_doubtful_size_is_rejected_with_its_cause() {
    let causes = [
        ("1024", "no unit"),
        ("-1GB", "not a size"),
        ("GB", "not a size"),
        ("1.2.3GB", "not a size"),
        ("5 GB/month", "not a size"),
        ("1.5B", "whole number"),
        ("1.07E+11", "scientific"),
        ("99999999999TB", "too large"),
    ];
    for (cell, cause) in causes {
        assert!(size("value", cell).unwrap_err().contains(cause), "{cell}");
    }
    let european = read_value(format!("iccid;value\n{A};1.024 MB"), |cell| cell.size());
    assert!(european.unwrap_err().contains("thousands or decimals"));
}

#[test]
fn a_bare_date_covers_its_whole_day_in_the_given_zone() {
    let spellings = [
        "2027-03-15",
        "2027/3/15",
        "2027.03.15",
        "20270315",
        "2027年3月15日",
        "15/03/2027",
        "3/15/2027",
        "15.03.2027",
        "15 Mar 2027",
        "March 15, 2027",
        "２０２７－０３－１５",
    ];
    for cell in spellings {
        let day = moment(cell).unwrap();
        assert_eq!(day.start(Shanghai).to_string(), "2027-03-14 16:00:00 UTC", "{cell}");
        assert_eq!(day.end(Shanghai).to_string(), "2027-03-15 16:00:00 UTC", "{cell}");
    }
}

#[test]
fn a_time_is_in_the_given_zone_unless_it_names_its_own() {
    let spellings = [
        "2027-03-15 20:30:00",
        "2027/3/15 20:30",
        "3/15/2027 8:30 PM",
        "20270315203000",
        "2027年3月15日20时30分",
        "2027-03-15T12:30:00Z",
        "2027-03-15T12:30:00.000Z",
        "2027-03-15T07:30:00-05:00",
        "2027-03-15 20:30:00+08",
        "2027-03-15 12:30 UTC",
    ];
    for cell in spellings {
        let time = moment(cell).unwrap().end(Shanghai);
        assert_eq!(time.to_string(), "2027-03-15 12:30:00 UTC", "{cell}");
    }
}

#[test]
fn a_day_with_no_midnight_starts_when_the_clocks_go_forward() {
    let start = moment("2024-09-08").unwrap().start(Santiago);
    assert_eq!(start.to_string(), "2024-09-08 04:00:00 UTC");
}

#[test]
fn a_doubtful_date_is_rejected_with_its_cause() {
    let causes = [
        ("01/02/2027", "day or the month first"),
        ("15/03/27", "four-digit year"),
        ("46461", "count of days"),
        ("2027-02-30", "not a date"),
        ("2027-03-15 25:00", "not a date"),
        ("2027-03-15 12:00 CST", "not a date"),
        ("1899-12-30", "before 1970"),
    ];
    for (cell, cause) in causes {
        assert!(moment(cell).unwrap_err().contains(cause), "{cell}");
    }
}
