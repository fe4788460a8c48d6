//! The way of a stop or a resume, against a carrier that does not simply obey.

use simpoll_core::NetworkStatus;

use super::*;

async fn stop(api: &Api, number: usize) -> Value {
    api.post(&card_path(number, "/stop"), json!({ "reason": "asked by the customer" })).await
}

async fn resume(api: &Api, number: usize) -> Value {
    api.post(&card_path(number, "/resume"), json!({ "reason": "paid" })).await
}

on_both!(a_stop_is_shown_only_once_the_carrier_confirms_it);
async fn a_stop_is_shown_only_once_the_carrier_confirms_it(on: Deployment) {
    let app = shop_with(on, "confirm_every = '30s'\nrollover_grace = '0s'\n").await;
    app.carrier.configure(|settings| settings.change_delay = Duration::from_secs(120));
    app.live_card(1).await;
    assert_eq!(stop(&app.api, 1).await["stop_reasons"], json!(["manual"]));
    app.carrier.wait_until(|record| record.calls_of(Kind::Status) >= 2).await;
    assert_eq!(app.api.wait_for_command(1, "accepted").await["network_status"], "active");
    app.advance(Duration::from_secs(150));
    app.api.wait_for_status(1, "stopped").await;
    assert_eq!(app.changes(1), [Change::Stop]);
    assert_eq!(app.api.event(1, "reason_added").await["detail"]["note"], "asked by the customer");
    assert_eq!(app.api.items("/audit?action=card.stop").await.len(), 1);
}

on_both!(a_top_up_never_lifts_a_manual_stop_and_a_resume_never_lifts_exhaustion);
async fn a_top_up_never_lifts_a_manual_stop_and_a_resume_never_lifts_exhaustion(on: Deployment) {
    let app = shop(on).await;
    app.exhausted_card(1).await;
    let refused = app.api.refusal("POST", &card_path(1, "/resume"), json!({})).await;
    assert_eq!(refused, (409, "card_has_stop_reasons".into()));
    stop(&app.api, 1).await;
    app.api.sell(1, once(500)).await;
    assert_eq!(app.api.wait_for_status(1, "stopped").await["stop_reasons"], json!(["manual"]));
    resume(&app.api, 1).await;
    app.api.wait_for_status(1, "active").await;
    assert_eq!(app.changes(1), [Change::Stop, Change::Resume]);
}

on_both!(a_stop_that_is_accepted_and_never_done_is_sent_again_with_a_new_key);
async fn a_stop_that_is_accepted_and_never_done_is_sent_again_with_a_new_key(on: Deployment) {
    let app = shop(on).await;
    app.carrier.card(iccid(1)).lose_changes(1);
    app.live_card(1).await;
    stop(&app.api, 1).await;
    app.api.wait_for_command(1, "accepted").await;
    app.advance(Duration::from_secs(10));
    app.api.wait_for_status(1, "stopped").await;
    assert!(matches!(&app.keys(1)[..], [first, second] if first != second));
}

on_both!(a_refused_command_shows_its_cause_and_can_be_cancelled_and_retried);
async fn a_refused_command_shows_its_cause_and_can_be_cancelled_and_retried(on: Deployment) {
    let app = shop_with(on, "confirm_every = '50ms'\nrollover_grace = '0s'\n").await;
    app.carrier.card(iccid(1)).set_refuse_changes(true);
    app.live_card(1).await;
    stop(&app.api, 1).await;
    let card = app.api.wait_for_command(1, "failed").await;
    let cause = card["command"]["last_error"].as_str().unwrap();
    assert_eq!(card["last_error"], format!("stoprestart: {cause}"));
    assert_eq!(app.api.event(1, "command_failed").await["detail"]["error"], cause);
    assert_eq!(app.api.items("/commands?state=failed").await[0]["iccid"], iccid(1));
    let keys = app.keys(1);
    assert!(!keys.is_empty() && keys.iter().all(|key| *key == card["command"]["idempotency_key"]));

    app.api.post(&card_path(1, "/command/cancel"), json!({})).await;
    app.api.wait_for_slots("stoprestart", 0).await;
    app.carrier.card(iccid(1)).set_refuse_changes(false);
    app.advance(DAY / 12);
    assert_eq!(app.next_reading(1).await["command"]["state"], "cancelled");
    app.api.post(&card_path(1, "/command/retry"), json!({})).await;
    assert!(app.api.wait_for_status(1, "stopped").await["last_error"].is_null());
}

on_both!(a_resume_waits_for_the_cooldown_and_an_unsent_command_is_dropped);
async fn a_resume_waits_for_the_cooldown_and_an_unsent_command_is_dropped(on: Deployment) {
    let app = shop_with(on, &format!("{ACCOUNT}change_cooldown = '30m'\n")).await;
    app.live_card(1).await;
    stop(&app.api, 1).await;
    app.api.wait_for_status(1, "stopped").await;
    let due = time(&resume(&app.api, 1).await["command"]["due_at"]);
    assert!(due > app.now() + Duration::from_secs(25 * 60));
    assert!(stop(&app.api, 1).await["command"].is_null());
    resume(&app.api, 1).await;
    assert_eq!(app.next_reading(1).await["command"]["state"], "queued");
    app.advance(Duration::from_secs(30 * 60));
    app.api.wait_for_status(1, "active").await;
    assert_eq!(app.changes(1), [Change::Stop, Change::Resume]);
}

on_both!(a_stop_in_flight_during_a_top_up_is_reversed_when_it_lands);
async fn a_stop_in_flight_during_a_top_up_is_reversed_when_it_lands(on: Deployment) {
    let app = shop(on).await;
    let held = app.carrier.hold_calls_of(Kind::Stop);
    app.exhausted_card(1).await;
    held.wait_for(1).await;
    app.api.sell(1, once(500)).await;
    assert_eq!(app.next_reading(1).await["command"]["state"], "withdrawn");
    held.release_all();
    app.api.wait_for_status(1, "active").await;
    assert_eq!(app.changes(1), [Change::Stop, Change::Resume]);
}

on_both!(a_stop_whose_call_timed_out_stays_ours_and_is_reversed_hours_later);
async fn a_stop_whose_call_timed_out_stays_ours_and_is_reversed_hours_later(on: Deployment) {
    let app = shop_with(on, &format!("{ACCOUNT}timeout = '2s'\nchange_cooldown = '1h'\n")).await;
    app.carrier.configure(|settings| settings.change_delay = DAY / 4);
    let held = app.carrier.hold_answers_of(Kind::Stop);
    app.exhausted_card(1).await;
    app.api.wait_for_card(1, |card| card["command"]["failures"] == 1).await;
    held.release_all();
    app.api.sell(1, once(500)).await;
    app.carrier.configure(|settings| settings.change_delay = Duration::ZERO);
    // An answer from before the jump that was written after it would put the next read far off.
    let read_back = app.carrier.hold_calls_of(Kind::Status);
    read_back.wait_for(1).await;
    app.advance(DAY / 3);
    read_back.release_all();
    app.api.wait_for_status(1, "active").await;
    assert_eq!(app.changes(1), [Change::Stop, Change::Resume]);
    assert_eq!(app.carrier.card(iccid(1)).status(), NetworkStatus::Active);
}

on_both!(a_card_that_somebody_else_stopped_is_resumed_only_by_force);
async fn a_card_that_somebody_else_stopped_is_resumed_only_by_force(on: Deployment) {
    let app = shop(on).await;
    app.api.remove_configs().await;
    app.carrier.card(iccid(1)).set_status(NetworkStatus::Stopped);
    app.api.add_card(1).await;
    app.api.sell(1, with(once(100), json!({ "opening_used_bytes": 100 }))).await;
    assert_eq!(app.api.wait_for_status(1, "stopped").await["our_stop"], false);
    app.api.sell(1, once(500)).await;
    assert!(app.api.card(1).await["command"].is_null());

    let (path, force) = (card_path(1, "/resume"), json!({ "force": true }));
    assert_eq!(app.api.refusal("POST", &path, json!({})).await.1, "not_our_stop");
    assert_eq!(
        app.api.as_role("operator").await.refusal("POST", &path, force.clone()).await.0,
        403
    );
    assert_eq!(app.changes(1), []);
    app.api.post(&path, force).await;
    app.api.wait_for_status(1, "active").await;
}

on_both!(the_daily_status_read_finds_changes_made_at_the_carrier);
async fn the_daily_status_read_finds_changes_made_at_the_carrier(on: Deployment) {
    let app = shop(on).await;
    tokio::join!(app.live_card(1), app.live_card(2));
    stop(&app.api, 1).await;
    app.api.wait_for_status(1, "stopped").await;
    app.carrier.card(iccid(1)).set_status(NetworkStatus::Active);
    app.carrier.card(iccid(2)).set_status(NetworkStatus::Cancelled);
    assert_eq!(app.next_reading(2).await["network_status"], "active");

    app.advance(DAY);
    app.api.wait_for_status(2, "cancelled").await;
    assert_eq!(app.api.event(2, "network_status_changed").await["detail"]["to"], "cancelled");
    app.carrier.wait_until(|record| record.changes().len() == 2).await;
    app.api.wait_for_status(1, "stopped").await;
    assert_eq!(app.api.event(1, "found_live").await["detail"]["reasons"], json!(["manual"]));
}

on_both!(a_top_up_goes_ahead_of_waiting_bulk_resumes);
async fn a_top_up_goes_ahead_of_waiting_bulk_resumes(on: Deployment) {
    let app = shop(on).await;
    app.api.remove_configs().await;
    app.api.add_cards(0..20).await;
    let bulk = |reference: &str, more| {
        with(with(once(9), more), json!({ "filter": {}, "reference": reference }))
    };
    app.api.post("/packages/bulk", bulk("spent", json!({ "opening_used_bytes": 9 }))).await;
    for number in 0..20 {
        app.api.wait_for_status(number, "stopped").await;
    }
    app.api.set_limit("stoprestart", 1).await;
    app.api.wait_for_slots("stoprestart", 0).await;
    let held = app.carrier.hold_calls_of(Kind::Resume);
    app.api.post("/packages/bulk", bulk("renewal", json!({}))).await;
    held.wait_for(1).await;
    let waiting = app.api.items("/commands?state=queued").await;
    let lucky = &waiting[waiting.len() / 2]["iccid"];
    app.api.post("/packages", with(once(9), json!({ "iccid": lucky }))).await;
    held.release_all();
    app.carrier.wait_until(|record| record.changes().len() == 40).await;
    let resumes = &app.carrier.record().changes()[20..].to_vec();
    let place = resumes.iter().position(|resume| resume.iccid.as_str() == lucky).unwrap();
    assert!(place <= 2, "it was resumed as number {place}");
}
