use simpoll_core::{CardCategory, NetworkStatus, RealName, StopReason};

use crate::*;

#[test]
fn every_field_is_read_under_english_and_chinese_headings() {
    let expected = [CardRow {
        iccid: A.parse().unwrap(),
        msisdn: Some("+8614400001111".into()),
        imsi: Some("460041234567890".into()),
        note: Some("一号车，（备用）".into()),
        tags: Some(vec!["甲".into(), "b".into()].try_into().unwrap()),
        account: Some("east".parse().unwrap()),
        card_category: Some(CardCategory::Industry),
        pool: Some("p1".into()),
        real_name_status: Some(RealName::Verified),
        network_status: Some(NetworkStatus::Stopped),
        stop_reasons: Some(vec![StopReason::Exhausted, StopReason::Manual]),
    }];
    let english = "ICCID,Phone Number,imsi,Note ,tags,account,Card Category,pool,realNameStatus,\
        network_status,stop_reasons\n{A},+86 144-0000-1111,460041234567890.0,一号车，（备用）,\
        \"甲, b\",east,Industry,p1,1,STOPPED,exhausted;manual";
    let chinese = "停机原因,卡状态,实名状态,流量池,卡类别,账户,标签,备注（选填）,ＩＭＳＩ,电话号码,*卡号\n\
        流量用尽、手动,已停机,已实名,p1,行业卡,east,甲；b；甲,一号车，（备用）,460041234567890,\
        +8614400001111,{A}";
    for text in [english, chinese] {
        let loaded = load(expand(text)).unwrap();
        assert_eq!(loaded.cards, expected);
        assert_eq!(loaded.summary, Summary::default());
    }
}

#[test]
fn a_value_that_is_not_understood_names_its_column() {
    check(
        "iccid,real_name_status,msisdn\n{A},2,\n{A},-1,\n{A},,#N/A\n,1,\n{B},-,N/A\n",
        &[
            "2! real_name_status: \"2\" is not one of 0, 1",
            "3! real_name_status",
            "4! msisdn",
            "5! iccid: the value is missing",
            "6: {B}",
        ],
    );
}

#[test]
fn titles_and_filters_above_the_header_are_passed_over() {
    check("卡表导出\n卡号:,全部\n\n备注;ICCID\nx;{A}\n", &["5: {A} x"]);
    check("ICCID\n\niccid,note\n{A},x\n", &["4: {A} x"]);
}

#[test]
fn a_card_above_the_header_is_not_lost_silently() {
    check("{A}\niccid,note\n{B},x\n", &["1! above the header", "3: {B} x"]);
}

#[test]
fn joined_files_are_each_read_by_their_own_header() {
    check("iccid,note\n{A},x\n\u{feff}note,iccid\ny,{B}\n", &["2: {A} x", "4: {B} y"]);
    check("iccid\n{A}\niccid\n{B}\n", &["2: {A}", "4: {B}"]);
}

#[test]
fn a_note_that_reads_like_a_heading_is_not_a_header() {
    check("iccid,note\nbad,iccid\n{A},x\n", &["2! iccid: an ICCID has", "3: {A} x"]);
}

#[test]
fn columns_that_are_not_read_are_named() {
    let loaded = check("卡号,ICCID,owner,,\n144,{A},x,y,\n", &["2: {A}"]);
    assert_eq!(loaded.summary.unknown_columns, ["卡号", "owner", "column D"]);
}

#[test]
fn two_columns_of_one_name_are_refused() {
    let error = load(expand("iccid,note,ICCID\n{A},x,{B}\n")).unwrap_err();
    assert!(matches!(error, FileError::DuplicateColumn(name) if name == "iccid"));
}

#[test]
fn a_bare_list_needs_no_header() {
    check("oops\n{A}\n\n{B}\n", &["1! 19 or 20", "2: {A}", "4: {B}"]);
    check("{A},{B}\n{C}\n", &["1! several ICCIDs", "2: {C}"]);
    let numbered = check("1;{A};x\n2;{B};y\n", &["1: {A}", "2: {B}"]);
    assert_eq!(numbered.summary.unknown_columns, ["column A", "column C"]);
}

#[test]
fn a_header_alone_is_a_table_of_no_cards() {
    check("iccid,note\n", &[]);
}
