//! A small database from each release, which every later release must open.
//!
//! To record this release's: `SIMPOLL_RECORD_RELEASE=1 scripts/test releases`.

use std::{env, fs};

use simpoll_core::NetworkStatus;

use crate::support::*;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/releases");
const ACCOUNT: &str = "confirm_every = '200ms'\nrollover_grace = '0s'";

fn order(reference: &str) -> Value {
    json!({ "iccid": iccid(1), "reference": reference, "period": "once", "allowance_bytes": 500 })
}

on_both!(the_database_of_every_release_is_opened_and_carries_on: embedded = Embedded);
async fn the_database_of_every_release_is_opened_and_carries_on(on: Deployment) {
    let this_release = format!("{FIXTURES}/{}.db", env!("CARGO_PKG_VERSION"));
    if env::var_os("SIMPOLL_RECORD_RELEASE").is_some() {
        record(on, &this_release).await;
    }
    assert!(fs::exists(&this_release).unwrap(), "{this_release} has yet to be recorded");

    for fixture in fs::read_dir(FIXTURES).unwrap() {
        let installation = Installation::new(on).await.with_config(ACCOUNT);
        let data_dir = installation.folder.path().join("simpoll-data");
        fs::create_dir(&data_dir).unwrap();
        fs::copy(fixture.unwrap().path(), data_dir.join("simpoll.db")).unwrap();
        installation.carrier.card(iccid(1)).set_status(NetworkStatus::Stopped).set_usage(600);
        let App { api, .. } = &App::start_in(installation).await;

        assert_eq!(api.get("/concurrency/realname").await["max_concurrency"], 77);
        assert_eq!(api.card(1).await["stop_reasons"], json!(["exhausted"]));
        assert_eq!(api.post("/packages", order("first")).await["used_bytes"], 500);
        api.post("/packages", order("second")).await;
        api.wait_for_card(1, |card| card["network_status"] == "active").await;
    }
}

/// One card, which has used up its package and is stopped.
async fn record(on: Deployment, file: &str) {
    let app = App::start_in(Installation::new(on).await.with_config(ACCOUNT)).await;
    app.api.only_check(&[("real_name", 1), ("card_data", 1)]).await;
    app.api.set_limit("realname", 77).await;
    app.api.add_card(1).await;
    let sold = time(&app.api.post("/packages", order("first")).await["starts_at"]);
    let has_baseline =
        |card: &Value| card["usage_as_of"].is_string() && time(&card["usage_as_of"]) > sold;
    app.api.wait_for_card(1, has_baseline).await;
    app.carrier.card(iccid(1)).set_usage(600);
    app.api.wait_for_card(1, |card| card["network_status"] == "stopped").await;

    let installation = app.stop().await;
    assert!(installation.command(&["backup", "copy.db"]).status().await.unwrap().success());
    fs::create_dir_all(FIXTURES).unwrap();
    fs::copy(installation.folder.path().join("copy.db"), file).unwrap();
}
