use simpoll_sheet::limits;

use crate::*;

#[test]
fn every_separator_and_line_end_gives_the_same_cards() {
    for separator in [",", ";", "\t", "|", "，", ", "] {
        for end in ["\n", "\r\n", "\r"] {
            let text = "iccid,note\n{A},x\n\n{B},\"y z\"".replace(',', separator);
            check(&text.replace('\n', end), &["2: {A} x", "4: {B} y z"]);
        }
    }
    check("sep=;\niccid;note\n{A};a,b,c\n", &["2: {A} a,b,c"]);
}

#[test]
fn every_encoding_gives_the_same_cards() {
    let text = expand("卡号,备注\r\n{A},车队\r\n");
    let utf16 =
        |text: &str, order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect();
    let marked = format!("\u{feff}{text}");
    let files: [Vec<u8>; 7] = [
        text.clone().into(),
        marked.clone().into(),
        encoding_rs::GBK.encode(&text).0.into(),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        utf16(&text, u16::to_le_bytes),
        utf16(&text, u16::to_be_bytes),
    ];
    for file in files {
        check_bytes(file, &["2: {A} 车队"]);
    }
}

#[test]
fn gbk_is_recognised_when_it_first_appears_late() {
    let text = format!("iccid,note\n{}{B},仓库管理员\n", format!("{A},\n").repeat(10_000));
    let loaded = load(encoding_rs::GBK.encode(&text).0).unwrap();
    assert_eq!(loaded.cards[10_000].note.as_deref(), Some("仓库管理员"));
}

#[test]
fn bytes_that_are_not_text_reject_only_their_row() {
    let file = [expand("\u{feff}iccid,note\n{A},").as_bytes(), b"\xff\n", B.as_bytes()].concat();
    check_bytes(file, &["2! not text", "3: {B}"]);
}

#[test]
fn guards_around_numbers_come_off() {
    let guarded = [
        "=\"{A}\"",
        "\"=\"\"{A}\"\"\"",
        "'{A}",
        "'{A}'",
        "`{A}",
        "\t{A}",
        "{A}\t",
        "\"\t{A}\"",
        "\u{202d}{A}\u{202c}",
        "8986 0123 4567 8901 2345",
        "８９８６０１２３４５６７８９０１２３４５",
    ];
    for cell in guarded {
        check(&format!("iccid,msisdn\n{cell},'0144\n"), &["2: {A} 0144"]);
        let bare = check(&format!("{cell}\n"), &["1: {A}"]);
        assert_eq!(bare.summary, Summary::default());
    }
}

#[test]
fn numbers_that_a_spreadsheet_ruined_are_rejected_with_that_cause() {
    check("iccid\n8.98601E+19\n{B}\n", &["2! digits were lost", "3: {B}"]);
    check("8.98601E+19\n8.98601E+19\n", &["1! digits were lost", "2! digits were lost"]);
    check("iccid,msisdn\n{A},1.44E+12\n", &["2! scientific notation"]);
}

#[test]
fn quoted_cells_hold_separators_quotes_and_line_breaks() {
    check(
        "iccid,note\n{A},\"a, \"\"b\"\"\r\n\r\nc\"\n{B},\"Blue\" van\n{C},5\" screen\n",
        &["2: {A} a, \"b\"\n\nc", "3: {B} \"Blue\" van", "4: {C} 5\" screen"],
    );
    check("iccid,note\n{A},\"replaces\n{B}\"\n", &["2: {A} replaces\n{B}"]);
}

#[test]
fn an_unclosed_quote_costs_only_its_own_row() {
    check("iccid,note\n{A},\"x\n{B},y\n{C},z\n", &["2! quote", "3: {B} y", "4: {C} z"]);
    check("iccid,note\n{A},\"x\n{B},\"y\"\n", &["2! quote", "3: {B} y"]);
    check("iccid,note\n\"{A}\",\"x\n\"{B}\",\"y\"\n", &["2! quote", "3: {B} y"]);
    check("iccid,note\n{A},\"x", &["2! quote"]);
}

#[test]
fn two_stray_quotes_do_not_swallow_the_rows_between() {
    check("iccid,note\n{A},\"x\n{B},y\n{C},5\"\n", &["2! quote", "3: {B} y", "4: {C} 5\""]);
    check("iccid,note\n{A},\"x\n{B}\n{C},5\"\n", &["2! quote", "3: {B}", "4: {C} 5\""]);
    check("note,iccid\n\"x,{A}\n5\",{B}\n", &["2! quote", "3: {B} 5\""]);
    check("\"{A}\n{B}\n{C}\"\n", &["1! quote", "2: {B}", "3: {C}"]);
}

#[test]
fn a_row_with_more_cells_than_the_header_is_rejected_whole() {
    let loaded =
        check("iccid,note\n{A},x,y\n{B},x,,\n{C}\n", &["2! more cells", "3: {B} x", "4: {C}"]);
    assert_eq!(loaded.rejections[0].cells, [A, "x", "y"]);
    assert_eq!(*loaded.rejections[0].header, ["iccid", "note"]);
}

#[test]
fn an_overlong_cell_or_row_costs_only_itself() {
    let cell = "x".repeat(limits::CELL_BYTES + 1);
    let row = "长".repeat(limits::ROW_BYTES);
    let commas = ",".repeat(limits::COLUMNS);
    check(
        &format!("iccid,note\n{A},{cell}\n{A},{row}\n{A}{commas}\n{B}\n"),
        &["2! longer than", "3! too long", "4! too long", "5: {B}"],
    );
}

#[test]
fn files_that_are_not_tables_are_refused_by_name() {
    let message = |bytes: &[u8]| load(bytes).unwrap_err().to_string();
    assert!(message(b"").contains("empty"));
    assert!(message(b"\xef\xbb\xbf \r\n,,\r\n").contains("empty"));
    assert!(message(b"<html><table>").contains("web page"));
    assert!(message(b"%PDF-1.7").contains("PDF"));
    assert!(message(b"name,age\nx,3\n").contains("`iccid`"));
}

#[test]
fn progress_grows_and_reading_can_be_broken_off() {
    let file = saved(format!("{A}\n").repeat(40_000));
    let mut progress = Vec::new();
    read(file.path(), &CardRow::COLUMNS, |row| {
        progress.push(row.unwrap().progress());
        if progress.len() == 20_000 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })
    .unwrap();
    assert_eq!(progress.len(), 20_000);
    assert!(progress.is_sorted());
    assert!((0.45..0.65).contains(&progress[19_999]), "{}", progress[19_999]);
}
