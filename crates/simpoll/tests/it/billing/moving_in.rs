//! Taking over from another system, as `docs/moving-in.md` describes it.

use std::collections::HashMap;

use simpoll_core::NetworkStatus;

use super::*;

const PAGE: &str = include_str!("../../../../../docs/moving-in.md");

/// Runs the commands under one heading of the page, and answers with what each got back.
async fn follow(api: &Api, step: u32) -> Vec<Value> {
    let blocks = PAGE.split("```").filter_map(|block| block.strip_prefix("csv ")?.split_once('\n'));
    let files: HashMap<&str, &str> = blocks.collect();
    let section = PAGE.split("\n## ").find(|section| section.starts_with(&format!("{step}. ")));
    let mut answers = Vec::new();
    for command in section.unwrap().lines().filter_map(|line| line.strip_prefix("api ")) {
        let words: Vec<&str> = command.splitn(3, ' ').map(|word| word.trim_matches('\'')).collect();
        let body = words.get(2).copied().unwrap_or_default();
        let body = body.strip_prefix('@').map_or(body, |name| files[name]);
        let response = api.request(words[0], words[1]).body(body).send().await.unwrap();
        assert!(response.status().is_success(), "{command}: {}", response.text().await.unwrap());
        answers.push(response.json().await.unwrap_or_default());
    }
    answers
}

on_both!(the_page_about_moving_in_works_as_written);
async fn the_page_about_moving_in_works_as_written(on: Deployment) {
    let app = shop(on).await;
    for number in 2..=4 {
        app.carrier.card(iccid(number)).set_status(NetworkStatus::Stopped);
    }
    app.carrier.card(iccid(5)).set_usage(3 << 30);
    let cards = |page: &Value| -> Vec<Value> {
        page["items"].as_array().unwrap().iter().map(|item| item["iccid"].clone()).collect()
    };

    follow(&app.api, 1).await;
    let imported = follow(&app.api, 2).await;
    assert_eq!((&imported[0]["rejected"], &imported[1]["created"]), (&json!(0), &json!(6)));
    assert!(cards(&imported[2]).is_empty());
    assert_eq!(app.next_reading(5).await["remaining_bytes"], 1 << 30);
    let lists = follow(&app.api, 3).await;
    assert_eq!(cards(&lists[0]), [iccid(1), iccid(6)]);
    assert_eq!(cards(&lists[1]), [iccid(2)]);
    assert_eq!(lists[1]["items"][0]["reason"], "exhausted");
    assert_eq!(app.api.event(2, "stop_adopted").await["detail"]["reasons"], json!(["exhausted"]));
    assert_eq!(app.carrier.record().changes().len(), 0);

    follow(&app.api, 4).await;
    app.api.wait_for_status(1, "stopped").await;
    assert_eq!(app.carrier.record().changes().len(), 1);
    assert_eq!(follow(&app.api, 5).await[0]["unchanged"], 6);
    tokio::join!(app.api.wait_for_status(2, "active"), app.api.wait_for_status(6, "stopped"));
    assert_eq!(app.carrier.record().changes().len(), 3);
}

on_both!(an_adopted_stop_lasts_until_a_top_up_and_an_old_file_does_not_bring_it_back);
async fn an_adopted_stop_lasts_until_a_top_up_and_an_old_file_does_not_bring_it_back(
    on: Deployment,
) {
    let app = shop(on).await;
    let file =
        "iccid,network_status,stop_reasons\n#1,stopped,exhausted\n#2,stopped,\n#3,stopped,unpaid\n";
    for number in 1..=3 {
        app.carrier.card(iccid(number)).set_status(NetworkStatus::Stopped);
    }
    app.api.import("/cards/import", &file.replace("unpaid", "expired")).await;
    assert_eq!(app.api.import("/cards/import", file).await["updated"], 1);
    let card = app.next_reading(1).await;
    assert_eq!((&card["stop_reasons"], &card["command"]), (&json!(["exhausted"]), &Value::Null));
    for number in 1..=3 {
        app.api.sell(number, once(100)).await;
    }
    app.api.post(&card_path(3, "/resume"), json!({ "hold": "unpaid" })).await;
    tokio::join!(app.api.wait_for_status(1, "active"), app.api.wait_for_status(3, "active"));

    assert_eq!(app.api.import("/cards/import", file).await["unchanged"], 3);
    assert_eq!(app.next_reading(3).await["stop_reasons"], json!([]));
    assert_eq!([1, 2, 3].map(|number| app.changes(number).len()), [1, 0, 1]);
}

on_both!(a_package_waits_for_its_card_however_that_arrives);
async fn a_package_waits_for_its_card_however_that_arrives(on: Deployment) {
    let app = shop(on).await;
    let file = "iccid,period,allowance_bytes\n#1,once,5\n#2,once,6\n#3,once,7\n";
    app.api.import("/packages/import", file).await;
    app.api.import("/packages/import", file).await;
    assert_eq!(app.api.items("/packages/parked").await.len(), 3);
    let spent = "iccid,period,allowance_bytes,opening_used_bytes\n#4,once,5,5\n";
    app.api.import("/packages/import", spent).await;
    assert_eq!(app.api.add_card(4).await["stop_reasons"], json!(["exhausted"]));
    assert_eq!(app.api.add_card(1).await["remaining_bytes"], 5);
    app.sql(&format!("INSERT INTO iot_cards (iccid) VALUES ('{}')", iccid(2))).await;
    app.api.wait_for_card(2, |card| card["remaining_bytes"] == 6).await;
    app.api.delete("/packages/parked").await;
    assert!(app.api.add_card(3).await["remaining_bytes"].is_null());
}

on_cluster!(simpoll_refuses_a_foreign_table_and_lives_beside_it_in_a_schema);
async fn simpoll_refuses_a_foreign_table_and_lives_beside_it_in_a_schema(on: Deployment) {
    let installation = Installation::new(on).await;
    installation
        .sql("CREATE TABLE iot_cards (iccid TEXT); INSERT INTO iot_cards VALUES ('theirs')")
        .await;
    let config = installation.write_config();
    let refused = installation.command(&["serve"]).output().await.unwrap();
    assert!(!refused.status.success());
    assert!(String::from_utf8_lossy(&refused.stderr).contains("did not create"));

    let text = std::fs::read_to_string(&config).unwrap();
    std::fs::write(&config, format!("database_schema = 'simpoll'\n{text}")).unwrap();
    Process::start(&installation, "all").await.api.add_card(1).await;
    assert_eq!(installation.sql("SELECT iccid FROM simpoll.iot_cards").await, [iccid(1)]);
    assert_eq!(installation.sql("SELECT iccid FROM public.iot_cards").await, ["theirs"]);
    let tables = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'";
    assert_eq!(installation.sql(tables).await, ["iot_cards"]);
}
