//! A card's life, from its sale to its replacement.

use simpoll_core::{NetworkStatus, RealName};
use simpoll_sim::{Settings, Simulator};

use super::*;

on_both!(an_opening_balance_is_not_counted_again_and_an_administrator_can_adjust_it);
async fn an_opening_balance_is_not_counted_again_and_an_administrator_can_adjust_it(
    on: Deployment,
) {
    const GB: i64 = 1 << 30;
    let app = shop(on).await;
    app.carrier.card(iccid(1)).set_usage(2 * GB);
    app.api.add_card(1).await;
    let yearly = json!({ "opening_used_bytes": 11 * GB, "starts_at": app.now() - DAY * 300, "valid_days": 365 });
    let adjust = app.api.sell(1, with(once(12 * GB), yearly)).await + "/adjust";
    assert_eq!(app.reads(1, 2 * GB + 5).await["remaining_bytes"], GB - 5);

    let correction = json!({ "bytes": GB - 5, "reason": "the old system was behind" });
    assert_eq!(
        app.api.as_role("operator").await.refusal("POST", &adjust, correction.clone()).await.0,
        403
    );
    assert_eq!(app.api.refusal("POST", &adjust, json!({ "bytes": 1, "reason": " " })).await.0, 422);
    assert_eq!(app.api.post(&adjust, correction).await["state"], "exhausted");
    app.api.wait_for_status(1, "stopped").await;
    assert_eq!(
        app.api.event(1, "balance_adjusted").await["detail"]["note"],
        "the old system was behind"
    );
    assert_eq!(app.api.event(1, "package_created").await["detail"]["opening_used_bytes"], 11 * GB);
    assert_eq!(app.api.items("/audit?action=package.adjust").await.len(), 1);
}

on_both!(packages_wait_for_verification_first_usage_or_the_end_of_another);
async fn packages_wait_for_verification_first_usage_or_the_end_of_another(on: Deployment) {
    let app = shop(on).await;
    app.api.only_check(&[("card_data", 1), ("real_name", 1)]).await;
    tokio::join!(app.live_card(1), app.live_card(2));
    let waiting = |start: Value| with(with(once(100), json!({ "valid_days": 30 })), start);
    let verified = app.api.sell(1, waiting(json!({ "starts_on": "verification" }))).await;
    let used = app.api.sell(2, waiting(json!({ "starts_on": "first_usage" }))).await;
    let renewal =
        app.api.sell(2, waiting(json!({ "starts_after": app.api.get(&used).await["id"] }))).await;
    app.advance(DAY * 40);
    app.next_reading(2).await;
    assert_eq!(app.api.items("/packages?state=waiting").await.len(), 3);

    let unpacked = app.now() - Duration::from_secs(1);
    app.carrier.card(iccid(1)).verify();
    assert_eq!(app.reads(2, 40).await["remaining_bytes"], 60);
    for path in [&verified, &used] {
        let package = app.api.wait_for(path, |package| package["state"] == "active").await;
        assert!(time(&package["expires_at"]) > unpacked + DAY * 30);
    }
    app.advance(DAY * 31);
    let renewal = app.api.wait_for(&renewal, |package| package["state"] == "active").await;
    assert_eq!(renewal["starts_at"], app.api.get(&used).await["expires_at"]);
    app.api.event(1, "package_started").await;
    assert_eq!(app.changes(2), []);
}

on_both!(only_an_activation_activates_a_card);
async fn only_an_activation_activates_a_card(on: Deployment) {
    let app = shop(on).await;
    app.carrier.card(iccid(1)).set_status(NetworkStatus::Inactive);
    app.live_card(1).await;
    let [activate, stop, resume] = ["/activate", "/stop", "/resume"].map(|rest| card_path(1, rest));
    app.api.post(&stop, json!({})).await;
    assert_eq!(app.api.refusal("POST", &activate, json!({})).await.1, "card_has_stop_reasons");
    assert!(app.api.post(&resume, json!({})).await["command"].is_null());
    assert_eq!(app.api.refusal("POST", &resume, json!({})).await.1, "wrong_network_status");
    app.api.post(&activate, json!({})).await;
    app.api.wait_for_status(1, "active").await;
    assert_eq!(app.changes(1), [Change::Activate]);
    app.api.event(1, "activated").await;
}

on_both!(policies_stop_cards_without_a_package_or_a_real_name_and_are_off_by_default);
async fn policies_stop_cards_without_a_package_or_a_real_name_and_are_off_by_default(
    on: Deployment,
) {
    let app = shop(on).await;
    app.api.only_check(&[("card_data", 1), ("real_name", 1)]).await;
    app.carrier.card(iccid(3)).verify();
    tokio::join!(app.live_card(1), app.live_card(2), app.live_card(3));
    tokio::join!(app.reads(1, 51), app.reads(2, 50));
    app.api.wait_for_card(3, |card| card["real_name_status"] == 1).await;
    app.carrier.card(iccid(3)).set_real_name(RealName::Unverified);
    app.api.wait_for_card(3, |card| card["real_name_status"] == 0).await;
    assert_eq!(app.api.items("/commands").await.len() + app.carrier.record().changes().len(), 0);

    let policy = json!({ "stop_without_package": true, "test_allowance_bytes": 50, "stop_unverified": true });
    app.api.put("/policies/account/default", policy).await;
    assert_eq!(app.api.wait_for_status(1, "stopped").await["stop_reasons"], json!(["no_package"]));
    assert_eq!(app.api.wait_for_status(3, "stopped").await["stop_reasons"], json!(["unverified"]));
    assert_eq!(app.next_reading(2).await["stop_reasons"], json!([]));
    app.api.sell(1, once(100)).await;
    app.carrier.card(iccid(3)).verify();
    tokio::join!(app.api.wait_for_status(1, "active"), app.api.wait_for_status(3, "active"));
    for (number, reason) in [(1, "no_package"), (3, "unverified")] {
        for kind in ["reason_added", "reason_cleared"] {
            assert_eq!(app.api.event(number, kind).await["detail"]["reason"], reason);
        }
    }
}

on_both!(holds_are_lifted_one_by_one_and_an_administrators_only_by_an_administrator);
async fn holds_are_lifted_one_by_one_and_an_administrators_only_by_an_administrator(
    on: Deployment,
) {
    let app = shop(on).await;
    app.live_card(1).await;
    let operator = app.api.as_role("operator").await;
    let (stop, resume) = (card_path(1, "/stop"), card_path(1, "/resume"));
    let hold = |name: &str| json!({ "hold": name, "reason": "see the ticket" });
    app.api.post(&stop, hold("fraud")).await;
    operator.post(&stop, hold("fraud")).await;
    assert_eq!(operator.post(&stop, hold("unpaid")).await["holds"][1]["by"], "operator");
    assert_eq!(operator.refusal("POST", &stop, hold("exhausted")).await.0, 422);
    app.api.wait_for_status(1, "stopped").await;

    assert_eq!(operator.refusal("POST", &resume, hold("fraud")).await.0, 403);
    let card = operator.post(&resume, hold("unpaid")).await;
    assert_eq!((&card["stop_reasons"], &card["command"]), (&json!(["fraud"]), &Value::Null));
    app.api.post(&resume, hold("fraud")).await;
    app.api.wait_for_status(1, "active").await;
    for (kind, last) in [("reason_added", "unpaid"), ("reason_cleared", "fraud")] {
        assert_eq!(app.api.event(1, kind).await["detail"]["reason"], last);
    }
}

on_both!(an_exemption_suspends_automatic_stops_until_its_time);
async fn an_exemption_suspends_automatic_stops_until_its_time(on: Deployment) {
    let app = shop(on).await;
    app.api.remove_configs().await;
    app.api.add_card(1).await;
    app.api.sell(1, with(once(9), json!({ "opening_used_bytes": 9 }))).await;
    app.api.wait_for_status(1, "stopped").await;
    let (path, exemption) = (card_path(1, "/exemption"), json!({ "until": app.now() + DAY }));
    assert_eq!(
        app.api.as_role("operator").await.refusal("PUT", &path, exemption.clone()).await.0,
        403
    );
    app.api.put(&path, exemption).await;
    app.api.wait_for_status(1, "active").await;
    app.advance(DAY);
    assert!(app.api.wait_for_status(1, "stopped").await["exempt_until"].is_null());
    app.api.event(1, "exemption_changed").await;
}

on_both!(a_replacement_takes_the_packages_and_the_pool_and_the_old_card_is_stopped);
async fn a_replacement_takes_the_packages_and_the_pool_and_the_old_card_is_stopped(on: Deployment) {
    let app = shop(on).await;
    tokio::join!(app.live_card(1), app.live_card(2));
    app.api.patch(&card_path(1, ""), json!({ "pool": "fleet" })).await;
    let package = app.api.sell(1, monthly(1000)).await;
    tokio::join!(app.reads(1, 300), app.reads(2, 77));

    let (path, request) =
        (card_path(1, "/replace"), json!({ "iccid": iccid(2), "reason": "broken" }));
    assert_eq!(app.api.refusal("POST", &path, json!({ "iccid": iccid(1) })).await.0, 422);
    let new = app.api.post(&path, request.clone()).await;
    assert_eq!((&new["remaining_bytes"], &new["pool"]), (&json!(700), &json!("fleet")));
    let old = app.api.wait_for_status(1, "stopped").await;
    assert_eq!((&old["stop_reasons"], &old["pool"]), (&json!(["replaced"]), &Value::Null));
    assert_eq!(app.reads(2, 87).await["remaining_bytes"], 690);
    assert_eq!(app.api.get(&package).await["iccid"], iccid(2));
    assert_eq!(app.api.refusal("POST", &path, request).await.1, "cannot_replace");
    for number in [1, 2] {
        assert_eq!(app.api.event(number, "card_replaced").await["detail"]["note"], "broken");
    }
}

on_both!(a_moved_card_gets_a_new_baseline_and_its_command_follows_it_within_one_pool);
async fn a_moved_card_gets_a_new_baseline_and_its_command_follows_it_within_one_pool(
    on: Deployment,
) {
    let other = Simulator::start(Settings::default()).await;
    let second = format!("[accounts.other]\nconnector = 'gateway'\nbase_url = '{}'\n", other.url());
    let app = shop_with(on, &format!("{ACCOUNT}{second}{ACCOUNT}")).await;
    tokio::join!(app.live_card(1), app.live_card(2));
    let package = app.api.post("/packages", with(monthly(1000), json!({ "pool": "device" }))).await;
    app.api.post("/pools/1/members", json!({ "iccids": [iccid(1), iccid(2)] })).await;
    tokio::join!(app.reads(1, 100), app.reads(2, 20));
    app.carrier.set_refuse_changes(true);
    app.api.post(&card_path(1, "/stop"), json!({})).await;
    app.api.wait_for_card(1, |card| card["command"]["last_error"].is_string()).await;

    other.card(iccid(1)).set_usage(5000);
    app.api.patch(&card_path(1, ""), json!({ "account": "other" })).await;
    app.api.wait_for_status(1, "stopped").await;
    assert_eq!(other.card(iccid(1)).status(), NetworkStatus::Stopped);
    app.next_reading(1).await;
    other.card(iccid(1)).set_usage(5003);
    app.api.wait_for_card(1, |card| card["cycle_used_bytes"] == 5003).await;
    assert_eq!(app.api.get(&format!("/packages/{}", package["id"])).await["used_bytes"], 123);
    assert_eq!(app.api.event(1, "card_edited").await["detail"]["after"]["account"], "other");
}
