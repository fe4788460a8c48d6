//! Counting, changing and deleting many cards.

use crate::support::*;

async fn fleet(on: Deployment, cards: usize) -> App {
    let app = App::start(on).await;
    app.api.only_check(&[]).await;
    app.insert_cards(cards).await;
    assert_eq!(count(&app, "").await, cards, "rows count even before they are adopted");
    app.api.wait_for("/stats", |stats| stats["fleet"]["cards"] == cards).await;
    app
}

async fn count(app: &App, query: &str) -> Value {
    let counted = app.api.get(&format!("/cards/count?{query}")).await;
    assert_eq!(counted["exact"], true);
    counted["count"].clone()
}

on_both!(a_bulk_edit_changes_the_cards_that_were_counted);
async fn a_bulk_edit_changes_the_cards_that_were_counted(on: Deployment) {
    let app = fleet(on, 1200).await;
    let listed = json!({
        "iccids": [iccid(0), iccid(1), iccid(5000)],
        "edit": { "card_category": "industry", "tags": ["kept", "old"] },
    });
    let outcome = app.api.post("/cards/bulk-edit", listed.clone()).await;
    assert_eq!(outcome, json!({ "matched": 2, "changed": 2, "not_found": [iccid(5000)] }));
    assert_eq!(app.api.post("/cards/bulk-edit", listed).await["changed"], 0);
    assert_eq!(count(&app, "card_category=normal").await, 1198);
    assert_eq!(count(&app, "tag=old&card_category=industry").await, 2);
    assert_eq!(count(&app, "has_error=true").await, 0);

    let retag = json!({ "filter": {}, "add_tags": ["new"], "remove_tags": ["old"] });
    assert_eq!(app.api.post("/cards/bulk-edit", retag).await["changed"], 1200);
    assert_eq!(app.api.card(0).await["tags"], json!(["kept", "new"]));
    assert_eq!(count(&app, "tag=new").await, 1200);
    assert_eq!(app.api.items("/audit?action=card.bulk_update").await.len(), 3);

    let one_number_for_all = json!({ "filter": {}, "edit": { "msisdn": "1" } });
    assert_eq!(app.api.call("POST", "/cards/bulk-edit", one_number_for_all).await.0, 422);
}

on_both!(only_an_administrator_deletes_by_filter);
async fn only_an_administrator_deletes_by_filter(on: Deployment) {
    let app = fleet(on, 700).await;
    let keep = json!({ "iccids": [iccid(9)], "edit": { "card_category": "industry" } });
    app.api.post("/cards/bulk-edit", keep).await;
    app.api.post("/cards/bulk-edit", json!({ "filter": {}, "edit": { "pool": "all" } })).await;
    let operator = app.api.as_role("operator").await;
    let normal = json!({ "filter": { "card_category": "normal" } });
    assert_eq!(operator.call("POST", "/cards/bulk-delete", normal.clone()).await.0, 403);
    assert_eq!(app.api.call("POST", "/cards/bulk-delete", json!({})).await.0, 422);

    let listed = json!({ "iccids": [iccid(0), iccid(1)] });
    assert_eq!(operator.post("/cards/bulk-delete", listed).await["changed"], 2);
    assert_eq!(app.api.post("/cards/bulk-delete", normal).await["changed"], 697);
    assert_eq!(count(&app, "").await, 1);
    assert_eq!(app.api.items("/cards").await[0]["iccid"], iccid(9));
    assert_eq!(app.api.items("/pools").await[0]["members"], 1);
}
