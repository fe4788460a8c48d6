//! Adding, finding, changing and removing cards.

use crate::support::*;

/// The numbers of the cards that a query finds, read two at a time.
async fn find(api: &Api, query: &str) -> Vec<usize> {
    let (mut numbers, mut cursor) = (Vec::new(), Some(String::new()));
    while let Some(after) = cursor {
        let page = api.get(&format!("/cards?limit=2&cursor={after}&{query}")).await;
        let number = |card: &Value| card["iccid"].as_str().unwrap()[5..].parse::<usize>().unwrap();
        numbers.extend(page["items"].as_array().unwrap().iter().map(number));
        cursor = page["next_cursor"].as_str().map(String::from);
    }
    numbers
}

on_both!(spellings_of_an_iccid_name_one_card);
async fn spellings_of_an_iccid_name_one_card(on: Deployment) {
    let app = App::start(on).await;
    let api = &app.api;
    let card = api.post("/cards", json!({ "iccid": "8986 0123 4567 8901 234f" })).await;
    assert_eq!(card["iccid"], "8986012345678901234");
    assert_eq!(api.get("/cards/8986012345678901234F").await["id"], card["id"]);
    let (status, problem) =
        api.call("POST", "/cards", json!({ "iccid": "8986012345678901234" })).await;
    assert_eq!((status, &problem["code"]), (409, &json!("card_exists")));
}

on_both!(a_wrong_card_is_refused_with_its_cause);
async fn a_wrong_card_is_refused_with_its_cause(on: Deployment) {
    let app = App::start(on).await;
    for (body, cause) in [
        (json!({ "iccid": "8.98601E+19" }), "spreadsheet"),
        (json!({ "iccid": iccid(0), "account": "other" }), "not in the config file"),
        (json!({ "iccid": iccid(0), "note": "a\0b" }), "NUL"),
        (json!({ "iccid": iccid(0), "tags": ["a,b"] }), "comma"),
    ] {
        let (status, problem) = app.api.call("POST", "/cards", body).await;
        assert_eq!(status, 422);
        assert!(problem["detail"].as_str().unwrap().contains(cause), "{problem}");
    }
    assert_eq!(find(&app.api, "").await, [0; 0]);
}

on_both!(an_edit_changes_only_what_it_names_and_is_audited);
async fn an_edit_changes_only_what_it_names_and_is_audited(on: Deployment) {
    let app = App::start(on).await;
    app.api.post("/cards", json!({ "iccid": iccid(0), "msisdn": "1064", "note": "van 7" })).await;
    let path = format!("/cards/{}", iccid(0));
    let card = app.api.as_role("operator").await.patch(&path, json!({ "note": null })).await;
    assert_eq!(json!([card["msisdn"], card["note"]]), json!(["1064", null]));
    let record = &app.api.items("/audit?operator=operator").await[0];
    assert_eq!(
        record["detail"],
        json!({ "before": { "note": "van 7" }, "after": { "note": null } })
    );

    app.api.delete(&path).await;
    assert_eq!(app.api.call("GET", &path, Value::Null).await.0, 404);
}

on_both!(filters_find_their_cards_page_by_page);
async fn filters_find_their_cards_page_by_page(on: Deployment) {
    let app = App::start(on).await;
    app.api.remove_configs().await;
    let idle = app.api.post("/configs", json!({ "name": "idle", "real_name_status": 1 })).await;
    let tagged =
        app.api.post("/configs", json!({ "name": "vip", "priority": 1, "tag": "vip" })).await;
    for number in 0..12 {
        let card = json!({
            "iccid": iccid(number),
            "msisdn": format!("1064{number}"),
            "real_name_status": number % 2,
            "card_category": if number % 3 == 0 { "industry" } else { "normal" },
            "tags": if number % 5 == 0 { json!(["vip", "北京"]) } else { json!([]) },
        });
        app.api.post("/cards", card).await;
    }
    app.api.patch(&format!("/cards/{}", iccid(10)), json!({ "tags": ["北京"] })).await;
    for (query, expected) in [
        (String::new(), (0..12).collect()),
        ("real_name_status=1".into(), vec![1, 3, 5, 7, 9, 11]),
        ("real_name_status=0&card_category=industry&account=default".into(), vec![0, 6]),
        ("network_status=stopped".into(), vec![]),
        ("tag=北京".into(), vec![0, 5, 10]),
        (format!("matched_config_id={}", idle["id"]), vec![1, 3, 7, 9, 11]),
        (format!("matched_config_id={}", tagged["id"]), vec![0, 5]),
        ("search=0011".into(), vec![11]),
        ("search=10647".into(), vec![7]),
        (format!("search={}", iccid(4)), vec![4]),
        ("has_error=true".into(), vec![]),
    ] {
        assert_eq!(find(&app.api, &query).await, expected, "{query}");
    }
    for query in ["colour=red", "limit=0", "cursor=x", "real_name_status=2"] {
        assert_eq!(
            app.api.call("GET", &format!("/cards?{query}"), Value::Null).await.0,
            422,
            "{query}"
        );
    }
}

on_both!(a_row_that_other_software_inserts_is_polled);
async fn a_row_that_other_software_inserts_is_polled(on: Deployment) {
    let app = App::start(on).await;
    app.sql(&format!("INSERT INTO iot_cards (iccid) VALUES ('{}')", iccid(0))).await;
    app.api.wait_for_card(0, |card| card["last_realname_check_at"].is_string()).await;
}
