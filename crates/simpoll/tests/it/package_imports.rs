//! Lists of packages, and the cards' columns that go with them.

use std::fs;

use crate::{imports::*, support::*};

const PACKAGES: &str = "/packages/import";

on_both!(a_package_file_is_read_as_people_write_it_and_creates_nothing_twice);
async fn a_package_file_is_read_as_people_write_it_and_creates_nothing_twice(on: Deployment) {
    let app = App::start(on).await;
    app.api.add_cards([1, 2]).await;
    let file = "套餐导出\n卡号,流量池,套餐名称,流量,周期,到期日期,已用流量(MB),订单号\n\
        #1,,年包,12GB,一次性,2099/3/15,\"11,264\"\n\
        ,车队,共享,\"1,024 MB\",每月,永久,,SO-1\n\
        #2,,x,500,每月\n\
        #2,,x,1GB,一次性,01/02/2099\n\
        #2,,x,1GB\n\
        #1,,年包,12288M,once,2099-03-15\n\
        #2,,x,1GB,once,,,SO-1\n\
        #2,,x,1GB,once,,,2.02701E+17\n";
    assert_eq!(counts(&app.api.import("/packages/import?dry_run=true", file).await), [2, 0, 0, 6]);
    assert!(
        app.api.items("/packages").await.is_empty() && app.api.items("/pools").await.is_empty()
    );

    let report = app.api.import(PACKAGES, file).await;
    assert_eq!(counts(&report), [2, 0, 0, 6]);
    let causes =
        ["no unit", "month first", "period", "repeats row 3", "different order", "scientific"];
    assert_eq!(report["errors"].as_array().unwrap().len(), causes.len());
    for (error, cause) in report["errors"].as_array().unwrap().iter().zip(causes) {
        assert!(error["message"].as_str().unwrap().contains(cause), "{error}");
    }
    let packages = app.api.items("/packages").await;
    assert_eq!(packages[0]["remaining_bytes"], 1 << 30);
    assert_eq!(packages[0]["expires_at"], "2099-03-15T16:00:00Z");
    // If this changed, every file that was ever imported would make its packages again.
    assert_eq!(packages[0]["reference"], "row:a568a3ca80137c2d30bcb97a26b6ec60");
    assert_eq!(json!([packages[1]["pool"], packages[1]["period"]]), json!(["车队", "cycle"]));

    assert_eq!(counts(&app.api.import(PACKAGES, file).await), [0, 0, 2, 6]);
}

on_both!(a_package_waits_for_its_card_to_be_imported);
async fn a_package_waits_for_its_card_to_be_imported(on: Deployment) {
    let app = App::start(on).await;
    let file = numbered("iccid,allowance,period\n#1,1KB,once\n");
    fs::write(app.folder.path().join("packages.csv"), file).unwrap();
    let output = app.client(&["import", "--list", "packages", "packages.csv"]).await;
    assert!(String::from_utf8(output.stdout).unwrap().contains("1 waiting for their cards"));

    app.api.import("/cards/import", "#1").await;
    assert_eq!(app.api.card(1).await["remaining_bytes"], 1024);
}

on_both!(a_bare_date_is_in_the_zone_of_its_cards_account);
async fn a_bare_date_is_in_the_zone_of_its_cards_account(on: Deployment) {
    let installation = Installation::new(on).await;
    let url = installation.carrier.url();
    let west =
        format!("[accounts.west]\nconnector = 'gateway'\nbase_url = '{url}'\ntimezone = 'UTC'");
    let app = App::start_in(installation.with_config(&west)).await;
    app.api.import("/cards/import", "iccid,account\n#1,west\n").await;

    let file =
        "iccid,allowance,period,expires_at\n#1,1GB,once,2099-03-15\n#2,1GB,once,2099-03-15\n";
    let report = app.api.import(PACKAGES, file).await;
    assert!(report["errors"][0]["message"].as_str().unwrap().contains("time zone"), "{report}");
    assert_eq!(app.api.items("/packages").await[0]["expires_at"], "2099-03-16T00:00:00Z");
}

on_both!(cards_bring_their_pools_and_their_stops);
async fn cards_bring_their_pools_and_their_stops(on: Deployment) {
    let app = App::start(on).await;
    app.api.remove_configs().await;
    app.api.add_card(1).await;
    let file = "iccid,pool,network_status,stop_reasons,our_stop\n\
        #1,fleet\n#2,fleet,stopped,欠费\n#3,,stopped\n#4,,stopped,exhausted,false\n#5,,,lost\n";
    assert_eq!(counts(&app.api.import("/cards/import?dry_run=true", file).await), [3, 1, 0, 1]);
    assert!(app.api.items("/pools").await.is_empty());
    assert_eq!(counts(&app.api.import("/cards/import", file).await), [3, 1, 0, 1]);
    assert_eq!(counts(&app.api.import("/cards/import", file).await), [0, 0, 4, 1]);

    assert_eq!(app.api.items("/pools").await[0]["members"], 2);
    for (number, reasons) in [(2, json!(["unpaid"])), (3, json!([])), (4, json!([]))] {
        let card = app.api.card(number).await;
        let standing = json!([card["network_status"], card["stop_reasons"], card["our_stop"]]);
        assert_eq!(standing, json!(["stopped", reasons, number == 2]));
    }
}
