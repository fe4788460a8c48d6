//! Lists of cards, through the API and the command line.

use std::{fs, process::Output};

use crate::support::*;

impl Api {
    /// `path` may carry options. In `text`, `#7` stands for the ICCID of card 7.
    pub async fn import(&self, path: &str, text: &str) -> Value {
        self.import_bytes(path, numbered(text)).await
    }

    pub async fn import_bytes(&self, path: &str, file: impl Into<Vec<u8>>) -> Value {
        let response = self.request("POST", path).body(file.into()).send().await.unwrap();
        assert!(response.status().is_success(), "{}", response.text().await.unwrap());
        response.json().await.unwrap()
    }
}

impl App {
    /// Runs the binary as a client of this server.
    pub async fn client(&self, arguments: &[&str]) -> Output {
        let mut command = self.command(arguments);
        command.env("SIMPOLL_URL", &self.api.url).env("SIMPOLL_TOKEN", &self.api.token);
        command.output().await.unwrap()
    }
}

pub fn numbered(text: &str) -> String {
    (0..10).fold(text.into(), |text, number| text.replace(&format!("#{number}"), &iccid(number)))
}

/// Created, updated, unchanged and rejected.
pub fn counts(report: &Value) -> [u64; 4] {
    ["created", "updated", "unchanged", "rejected"].map(|count| report[count].as_u64().unwrap())
}

on_both!(good_rows_load_bad_rows_are_listed_and_a_second_import_changes_nothing);
async fn good_rows_load_bad_rows_are_listed_and_a_second_import_changes_nothing(on: Deployment) {
    let app = App::start(on).await;
    let file = "卡号,备注,标签,account,owner\n#1,车队,\"a,b\",,x\n8.98601E+19\n#2,,,east\n#3\n\
        #1,车队,\"a,b\"\n#3,other\n";
    let report = app.api.import("/cards/import", file).await;
    assert_eq!(counts(&report), [2, 0, 1, 3]);
    assert_eq!(report["unknown_columns"], json!(["owner"]));
    let expected = [(3, "digits were lost"), (4, "`east` is not in"), (7, "on row 5")];
    assert_eq!(report["errors"].as_array().unwrap().len(), expected.len());
    for (error, (row, cause)) in report["errors"].as_array().unwrap().iter().zip(expected) {
        assert!(
            error["row"] == row && error["message"].as_str().unwrap().contains(cause),
            "{error}"
        );
    }
    assert_eq!(app.api.items("/cards?tag=b").await[0]["note"], "车队");
    assert_eq!(counts(&app.api.import("/cards/import", file).await), [0, 0, 3, 3]);
    assert_eq!(
        app.api.items("/audit?action=card.import").await[1]["detail"]["after"]["created"],
        2
    );
}

on_both!(imported_cards_are_polled_and_an_import_never_resets_what_polling_learned);
async fn imported_cards_are_polled_and_an_import_never_resets_what_polling_learned(on: Deployment) {
    let app = App::start(on).await;
    app.api.only_check(&[("real_name", 1)]).await;
    app.api.import("/cards/import", "iccid,msisdn\n#1,144\n").await;
    let checked = app.api.wait_for_card(1, |card| !card["last_realname_check_at"].is_null()).await;
    app.api.remove_configs().await;

    let learned = checked["real_name_status"].as_i64().unwrap();
    let file = format!("iccid,real_name_status,note,msisdn\n#1,{},new,\n", 1 - learned);
    assert_eq!(counts(&app.api.import("/cards/import", &file).await), [0, 1, 0, 0]);
    let card = app.api.card(1).await;
    assert_eq!(
        json!([card["real_name_status"], card["note"], card["msisdn"]]),
        json!([learned, "new", "144"])
    );
}

on_both!(a_dry_run_counts_as_the_import_would_and_changes_nothing);
async fn a_dry_run_counts_as_the_import_would_and_changes_nothing(on: Deployment) {
    let app = App::start(on).await;
    app.api.add_cards([1, 2]).await;
    let file = "iccid,note\n#1,x\n#2\n#3\n#3\nbad\n";
    assert_eq!(counts(&app.api.import("/cards/import?dry_run=true", file).await), [1, 1, 2, 1]);
    assert_eq!(app.sql("SELECT count(*) + count(note) FROM iot_cards").await, ["2"]);
    assert_eq!(counts(&app.api.import("/cards/import", file).await), [1, 1, 2, 1]);
}

on_both!(a_long_list_keeps_its_order_and_the_one_value_that_differs);
async fn a_long_list_keeps_its_order_and_the_one_value_that_differs(on: Deployment) {
    let app = App::start(on).await;
    app.api.remove_configs().await;
    let iccids: Vec<String> = (0..13_000).rev().map(iccid).collect();
    for (usual, odd) in [("", "first"), ("usual", "second")] {
        let note = |card: &String| if *card == iccid(5500) { odd } else { usual };
        let rows: String = iccids.iter().map(|card| format!("{card},{}\n", note(card))).collect();
        app.api.import_bytes("/cards/import", format!("iccid,note\n{rows}")).await;
        let stored =
            app.sql("SELECT iccid || ',' || coalesce(note, '') FROM iot_cards ORDER BY id");
        assert!(stored.await.iter().eq(rows.lines()));
    }
}

on_both!(two_imports_of_one_long_list_at_once_make_each_card_once);
async fn two_imports_of_one_long_list_at_once_make_each_card_once(on: Deployment) {
    let app = App::start(on).await;
    app.api.remove_configs().await;
    let file: String = (0..10_500).chain([7]).map(|number| iccid(number) + "\n").collect();
    let import = || app.api.import_bytes("/cards/import", file.clone());
    let (first, second) = tokio::join!(import(), import());
    assert_eq!(counts(&first)[0] + counts(&second)[0], 10_500);
    assert_eq!(app.sql("SELECT count(*) FROM iot_cards").await, ["10500"]);
}

on_both!(an_import_that_fails_midway_counts_every_card_that_it_wrote);
async fn an_import_that_fails_midway_counts_every_card_that_it_wrote(on: Deployment) {
    let app = App::start(on).await;
    app.api.remove_configs().await;
    app.api.add_card(5000).await;
    app.refuse_updates("iot_cards", "NEW.note = 'new'").await;
    let rows: String = (0..40_000).map(|number| iccid(number) + ",new\n").collect();
    let upload = app.api.request("POST", "/cards/import").body(format!("iccid,note\n{rows}"));
    assert!(upload.send().await.unwrap().status().is_server_error());

    let import = &app.api.items("/imports").await[0];
    let created = counts(import)[0];
    assert!(import["state"] == "failed" && (4000..20_000).contains(&created), "{import}");
    let app = App::start_in(app.stop().await).await;
    assert_eq!(app.sql("SELECT count(note) FROM iot_cards").await, [created.to_string()]);
}

on_both!(a_file_that_is_no_list_of_cards_is_refused_with_the_cause);
async fn a_file_that_is_no_list_of_cards_is_refused_with_the_cause(on: Deployment) {
    let app = App::start(on).await;
    for (file, cause) in [("", "empty"), ("name\nx\n", "`iccid`"), ("PK\x03\x04", "workbook")] {
        let response = app.api.request("POST", "/cards/import").body(file).send().await.unwrap();
        assert_eq!(response.status(), 422);
        assert!(response.text().await.unwrap().contains(cause), "{cause}");
    }
    assert_eq!(app.api.items("/imports").await[0]["state"], "failed");
}

on_both!(the_import_command_reports_in_words_or_in_json);
async fn the_import_command_reports_in_words_or_in_json(on: Deployment) {
    let app = App::start(on).await;
    fs::write(app.folder.path().join("cards.txt"), numbered("#1\n89\n#2\n")).unwrap();
    let words = app.client(&["import", "cards.txt", "--dry-run"]).await;
    assert_eq!(
        String::from_utf8(words.stdout).unwrap(),
        "Dry run: 2 created, 0 updated, 0 unchanged, 1 rejected\n\
         Row 2: iccid: an ICCID has 19 or 20 characters, not 2\n"
    );
    let output = app.client(&["import", "cards.txt", "--json"]).await;
    assert!(output.status.success());
    assert_eq!(counts(&serde_json::from_slice(&output.stdout).unwrap()), [2, 0, 0, 1]);

    let missing = app.client(&["import", "other.txt"]).await;
    assert!(
        !missing.status.success() && missing.stderr.starts_with(b"error: cannot read other.txt")
    );
}
