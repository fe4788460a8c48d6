//! Cards that share packages.

use futures_util::future::join_all;

use super::*;

on_both!(an_exhausted_pool_stops_every_member_without_its_own_allowance);
async fn an_exhausted_pool_stops_every_member_without_its_own_allowance(on: Deployment) {
    let app = shop(on).await;
    join_all([1, 2, 3].map(|number| app.live_card(number))).await;
    let pool = format!("/pools/{}", app.api.post("/pools", json!({ "name": "vans" })).await["id"]);
    app.api.post(&format!("{pool}/members"), json!({ "filter": {} })).await;
    app.api.post("/packages", with(monthly(100), json!({ "pool": "vans" }))).await;
    app.api.sell(3, once(50)).await;
    assert_eq!(app.reads(2, 30).await["remaining_bytes"], 70);
    // The second card is not read again, so only the pool can be what stops it.
    app.carrier.card(iccid(2)).set_fault(Fault::Rubbish.only(Kind::Usage));
    app.reads(1, 70).await;
    join_all([1, 2].map(|number| app.api.wait_for_status(number, "stopped"))).await;
    assert_eq!(app.api.card(3).await["stop_reasons"], json!([]));
    assert_eq!(app.api.event(2, "exhausted").await["detail"]["pool"], "vans");

    app.api.post("/packages", with(once(500), json!({ "pool": "vans" }))).await;
    join_all([1, 2].map(|number| app.api.wait_for_status(number, "active"))).await;
    let shown = app.api.get(&pool).await;
    assert_eq!([&shown["members"], &shown["used_bytes"], &shown["remaining_bytes"]], [3, 100, 500]);
    assert_eq!(app.api.items(&format!("/cards?pool_id={}", shown["id"])).await.len(), 3);
}

on_both!(a_pool_is_renamed_emptied_and_only_then_deleted);
async fn a_pool_is_renamed_emptied_and_only_then_deleted(on: Deployment) {
    let app = shop(on).await;
    let card = app.api.post("/cards", json!({ "iccid": iccid(1), "pool": "old" })).await;
    let pool = format!("/pools/{}", card["pool_id"]);
    app.api.post("/packages", with(once(5), json!({ "pool": "taken" }))).await;
    assert_eq!(app.api.refusal("PATCH", &pool, json!({ "name": "taken" })).await.1, "pool_exists");
    app.api.patch(&pool, json!({ "name": "new" })).await;
    assert_eq!(app.api.card(1).await["pool"], "new");
    assert_eq!(app.api.refusal("DELETE", &pool, Value::Null).await.1, "pool_has_members");
    let remove = format!("{pool}/members/remove");
    assert_eq!(app.api.refusal("POST", &remove, json!({ "iccids": [iccid(9)] })).await.0, 422);
    assert_eq!(app.api.post(&remove, json!({ "iccids": [iccid(1)] })).await["members"], 0);
    assert_eq!(
        app.api.event(1, "pool_changed").await["detail"],
        json!({ "from": "new", "to": null })
    );
    app.api.delete(&pool).await;
    assert_eq!(app.api.refusal("GET", &pool, Value::Null).await.0, 404);
}

on_cluster!(many_workers_draining_two_pools_lose_no_byte_and_do_not_deadlock);
async fn many_workers_draining_two_pools_lose_no_byte_and_do_not_deadlock(on: Deployment) {
    const CARDS: usize = 100;
    let installation = Installation::new(on).await.with_config(ACCOUNT);
    let mut workers = Vec::new();
    for _ in 0..3 {
        workers.push(Process::start(&installation, "all").await);
    }
    let (api, carrier) = (&workers[0].api, &installation.carrier);
    api.only_check(&[("card_data", 1), ("package", 1)]).await;
    for pool in ["0", "1"] {
        api.post("/packages", with(monthly(1 << 40), json!({ "pool": pool }))).await;
    }
    for number in 0..CARDS {
        api.post("/cards", json!({ "iccid": iccid(number), "pool": (number % 2).to_string() }))
            .await;
    }
    carrier.set_latency(Duration::from_millis(20));
    let mut total = 0;
    for round in 1..=4 {
        for number in 0..CARDS {
            carrier.card(iccid(number)).add_usage(round + number as i64);
            total += round + number as i64;
        }
        api.wait_for("/pools", |page| {
            let used =
                page["items"].as_array().unwrap().iter().map(|pool| pool["used_bytes"].as_i64());
            used.sum::<Option<i64>>() == Some(total)
        })
        .await;
    }
    drop(workers);
    // A backend reports its deadlocks at the latest when it ends.
    let others = "SELECT pid FROM pg_stat_activity WHERE datname = current_database()
        AND backend_type = 'client backend' AND pid <> pg_backend_pid()";
    eventually(others, || async { installation.sql(others).await.is_empty().then_some(()) }).await;
    let sql = "SELECT deadlocks FROM pg_stat_database WHERE datname = current_database()";
    assert_eq!(installation.sql(sql).await, ["0"]);
}
