//! Exports, reports, templates and rejected rows.

use std::fs;

use crate::{imports::*, support::*};

const FORMATS: [&str; 2] = ["csv", "xlsx"];

impl Api {
    pub async fn download(&self, path: &str) -> Vec<u8> {
        let response = self.request("GET", path).send().await.unwrap();
        assert!(response.status().is_success(), "{path}: {}", response.text().await.unwrap());
        response.bytes().await.unwrap().into()
    }

    /// Without the tabs that keep numbers as text.
    pub async fn csv_lines(&self, path: &str) -> Vec<String> {
        lines(self.download(path).await)
    }
}

fn lines(csv: Vec<u8>) -> Vec<String> {
    let text = String::from_utf8(csv).unwrap().replace('\t', "");
    text.strip_prefix('\u{feff}').unwrap().lines().map(String::from).collect()
}

async fn fields(api: &Api, list: &str, names: &[&str]) -> Vec<Vec<Value>> {
    let items = api.items(list).await;
    items.iter().map(|item| names.iter().map(|&name| item[name].clone()).collect()).collect()
}

on_both!(an_export_imports_again_unchanged_and_rebuilds_the_fleet_elsewhere);
async fn an_export_imports_again_unchanged_and_rebuilds_the_fleet_elsewhere(on: Deployment) {
    let app = App::start(on).await;
    let api = &app.api;
    api.remove_configs().await;
    let card = json!({
        "iccid": iccid(1), "msisdn": "+8614400001111", "imsi": "046004", "pool": "007",
        "note": "=HYPERLINK(\"x\"),\n车队", "tags": ["-a", "b|c"], "card_category": "industry",
    });
    api.post("/cards", card).await;
    api.import("/cards/import", "iccid,network_status,stop_reasons\n#2,stopped,lost;fraud\n").await;
    let packages = [
        json!({ "iccid": iccid(1), "period": "once", "allowance_bytes": 5_000_000_000_001_i64,
            "opening_used_bytes": 7, "valid_days": 30, "reference": "20270315000000000001" }),
        json!({ "iccid": iccid(2), "period": "once", "allowance_bytes": 1, "thresholds": [],
            "starts_on": "first_usage", "valid_cycles": 2, "name": "@x" }),
        json!({ "pool": "007", "period": "cycle", "allowance_bytes": 9, "cycle_day": 27,
            "on_exhausted": "alert", "thresholds": [50, 90] }),
    ];
    for package in packages {
        api.post("/packages", package).await;
    }

    let card_fields =
        ["iccid", "msisdn", "imsi", "note", "tags", "pool", "card_category", "stop_reasons"];
    let package_fields = [
        "iccid",
        "pool",
        "name",
        "state",
        "remaining_bytes",
        "thresholds",
        "starts_at",
        "starts_on",
        "expires_at",
        "cycle_day",
        "on_exhausted",
        "valid_cycles",
    ];
    for format in FORMATS {
        let elsewhere = App::start(Deployment::Embedded).await;
        elsewhere.api.remove_configs().await;
        for (list, rows, names) in
            [("/cards", 2, &card_fields[..]), ("/packages", 3, &package_fields)]
        {
            let file = api.download(&format!("{list}/export?format={format}")).await;
            let import = format!("{list}/import");
            let again = api.import_bytes(&import, file.clone()).await;
            assert_eq!(counts(&again), [0, 0, rows, 0], "{again}");
            for expected in [[rows, 0, 0, 0], [0, 0, rows, 0]] {
                let report = elsewhere.api.import_bytes(&import, file.clone()).await;
                assert_eq!(counts(&report), expected, "{report}");
            }
            assert_eq!(fields(&elsewhere.api, list, names).await, fields(api, list, names).await);
        }
    }

    let exported = String::from_utf8(api.download("/packages/export").await).unwrap();
    let edited = api.import_bytes("/packages/import", exported.replace(",9,", ",10,")).await;
    assert_eq!(counts(&edited), [0, 0, 2, 1]);
}

on_both!(an_export_holds_every_card_that_the_filter_admits);
async fn an_export_holds_every_card_that_the_filter_admits(on: Deployment) {
    let app = App::start(on).await;
    app.api.remove_configs().await;
    let rows = (0..2400).map(|number| format!("{},t{}\n", iccid(number), number % 2));
    app.api
        .import_bytes("/cards/import", format!("iccid,tags\n{}", rows.collect::<String>()))
        .await;

    let output = app.client(&["export", "--where", "tag=t1"]).await;
    let exported: Vec<_> =
        lines(output.stdout)[1..].iter().map(|line| line[..20].to_owned()).collect();
    assert_eq!(exported, (1..2400).step_by(2).map(iccid).collect::<Vec<_>>());

    assert!(app.client(&["export", "all.XLSX", "--json"]).await.status.success());
    let workbook = fs::read(app.folder.path().join("all.XLSX")).unwrap();
    assert!(workbook.starts_with(b"PK"));
    assert_eq!(counts(&app.api.import_bytes("/cards/import", workbook).await), [0, 0, 2400, 0]);

    let refused = app.client(&["export", "none.csv", "--where", "tga=t1"]).await;
    assert!(String::from_utf8(refused.stderr).unwrap().contains("unknown field `tga`"));
    assert!(!app.folder.path().join("none.csv").exists());
}

on_both!(every_column_of_an_export_is_a_field_of_its_list);
async fn every_column_of_an_export_is_a_field_of_its_list(on: Deployment) {
    let app =
        App::start_in(Installation::new(on).await.with_config("enforcement = 'observe'")).await;
    app.api.post("/cards", json!({ "iccid": iccid(1), "pool": "p" })).await;
    let expired = "iccid,allowance,period,starts_at,expires_at\n#2,1GB,once,2020-01-01,2020-02-01";
    app.api.add_card(2).await;
    app.api.import("/packages/import", expired).await;
    app.api.post("/triggers", json!({ "task_type": "realname", "iccids": [iccid(3)] })).await;
    let rule = json!({ "name": "down", "measure": "account_down" });
    app.api.post("/alerts/rules", rule).await;
    app.carrier.set_fault(Fault::WrongPassword);
    app.api.add_card(4).await;
    let lists = [
        "/cards",
        "/packages",
        "/pools",
        "/commands",
        "/triggers",
        "/triggers/1/failures",
        "/alerts",
        "/events",
        "/audit",
    ];
    for list in lists {
        let page = app.api.wait_for(list, |page| page["items"][0].is_object()).await;
        let lines = app.api.csv_lines(&format!("{list}/export")).await;
        assert!(lines.len() > 1, "{list}");
        for column in lines[0].split(',') {
            assert!(page["items"][0].get(column).is_some(), "{list} has no {column}");
        }
    }
}

on_both!(a_usage_report_adds_up_the_days_that_are_asked_for);
async fn a_usage_report_adds_up_the_days_that_are_asked_for(on: Deployment) {
    let app = App::start(on).await;
    app.api.remove_configs().await;
    app.api.add_cards([1, 2]).await;
    app.sql(
        "INSERT INTO card_usage (card_id, day, used_bytes) VALUES
        (1, '2027-02-28', 1), (1, '2027-03-01', 20), (1, '2027-03-02', 300)",
    )
    .await;
    app.sql("UPDATE iot_cards SET usage_day = '2027-03-02', day_used_bytes = 4000 WHERE id = 1")
        .await;

    let report = async |options: &str| {
        app.api.csv_lines(&format!("/usage/export?{options}")).await.join("\n")
    };
    assert_eq!(
        report("from=2027-03-01").await,
        numbered("iccid,msisdn,account,used_bytes\n#1,,default,4320\n#2,,default,0")
    );
    assert_eq!(
        report("to=2027-03-01&daily=true&account=default").await,
        numbered(
            "iccid,msisdn,account,used_bytes,day\n#1,,default,1,2027-02-28\n#1,,default,20,2027-03-01"
        )
    );
}

on_both!(rejected_rows_come_back_as_a_file_that_can_be_corrected_and_imported);
async fn rejected_rows_come_back_as_a_file_that_can_be_corrected_and_imported(on: Deployment) {
    let app = App::start(on).await;
    let file = numbered("备注;卡号\n=x;bad\ny;#2\niccid;account\n#3;east\n");
    fs::write(app.folder.path().join("cards.csv"), file).unwrap();
    app.client(&["import", "cards.csv", "--rejected", "rejected.csv"]).await;
    let rejected = fs::read_to_string(app.folder.path().join("rejected.csv")).unwrap();
    assert_eq!(
        lines(rejected.clone().into())[..2],
        [
            "rejected_row,rejected_because,备注,卡号",
            "2,\"iccid: an ICCID has 19 or 20 characters, not 3\",'=x,bad"
        ]
    );

    let corrected = rejected.replace("bad", "#1").replace(",east", ",default");
    assert_eq!(counts(&app.api.import("/cards/import", &corrected).await), [2, 0, 0, 0]);
    assert_eq!(app.api.card(1).await["note"], "=x");
}

on_both!(every_heading_of_a_template_is_understood: embedded = Embedded);
async fn every_heading_of_a_template_is_understood(on: Deployment) {
    let app = App::start(on).await;
    for list in ["/cards", "/packages"] {
        for options in ["format=csv", "format=csv&language=zh", "format=xlsx&language=zh"] {
            let template = app.api.download(&format!("{list}/template?{options}")).await;
            let report = app.api.import_bytes(&format!("{list}/import"), template).await;
            assert_eq!(
                (counts(&report), &report["unknown_columns"]),
                ([0; 4], &json!([])),
                "{list} {options}"
            );
        }
    }
}
