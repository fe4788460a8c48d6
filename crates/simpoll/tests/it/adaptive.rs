//! Intervals that follow the card: idle stock backs off, and cards that run low are read sooner.

use std::time::Duration;

use crate::support::*;

const HOUR: Duration = Duration::from_hours(1);
const GB: i64 = 1_000_000_000;

async fn start(on: Deployment) -> App {
    App::start_in(Installation::new(on).await.with_config("rollover_grace = '0s'")).await
}

fn last_check(queue: &str) -> &'static str {
    if queue == "realname" { "last_realname_check_at" } else { "last_card_data_check_at" }
}

/// Waits until the card's next check lies this many seconds after its last.
async fn expect_gap(app: &App, number: usize, queue: &str, seconds: std::ops::Range<i64>) -> Value {
    let has_gap = |card: &Value| {
        let (last, next) = (&card[last_check(queue)], &card["next_checks"][queue]);
        last.is_string()
            && next.is_string()
            && seconds.contains(&(time(next) - time(last)).num_seconds())
            && time(next) > app.now()
    };
    app.api.wait_for_card(number, has_gap).await
}

async fn check(app: &App, number: usize, task_type: &str) -> Value {
    let path = format!("/cards/{}/check", iccid(number));
    app.api.post(&path, json!({ "task_type": task_type })).await
}

/// Lets an hour pass in which each of the cards uses this much, and has them read.
async fn use_for_an_hour(app: &App, cards: std::ops::Range<usize>, bytes: i64) {
    for number in cards.clone() {
        app.carrier.card(iccid(number)).add_usage(bytes);
    }
    app.advance(HOUR);
    for number in cards {
        check(app, number, "carddata").await;
    }
}

/// Leaves a config with a normal interval of a day, and keeps clear of the end of the cycle.
async fn read_daily(app: &App) {
    let mut config = app.api.only_check(&[("card_data", 86_400)]).await;
    config["card_data_check_min_interval"] = 60.into();
    app.api.put(&format!("/configs/{}", config["id"]), config).await;
    while chrono::Datelike::day(&app.now()) > 25 {
        app.advance(24 * HOUR);
    }
}

on_both!(idle_stock_backs_off_and_each_sign_of_life_brings_a_card_back);
async fn idle_stock_backs_off_and_each_sign_of_life_brings_a_card_back(on: Deployment) {
    let app = start(on).await;
    // Usage from before its first reading is no sign of life.
    app.carrier.card(iccid(0)).add_usage(1000);
    app.api.add_cards(0..5).await;
    for number in 0..5 {
        app.api.wait_for_card(number, |card| card["usage_as_of"].is_string()).await;
        expect_gap(&app, number, "realname", 30..40).await;
    }
    app.advance(5 * HOUR);
    for number in 0..5 {
        expect_gap(&app, number, "realname", 3600..3700).await;
    }

    check(&app, 1, "realname").await;
    app.api.patch(&format!("/cards/{}", iccid(2)), json!({ "note": "sold" })).await;
    let package = json!({ "iccid": iccid(3), "period": "once", "allowance_bytes": GB });
    app.api.post("/packages", package).await;
    app.carrier.card(iccid(4)).add_usage(1000);
    app.sql(&format!("UPDATE iot_cards SET tags = 'x' WHERE iccid = '{}'", iccid(4))).await;
    let read_often = json!({
        "name": "x", "tag": "x", "card_data_check_enabled": true, "card_data_check_interval": 1,
        "real_name_check_enabled": true, "real_name_check_interval": 30,
        "real_name_check_max_interval": 3600,
    });
    app.api.post("/configs", read_often).await;
    for number in 1..5 {
        let card = expect_gap(&app, number, "realname", 30..40).await;
        assert!(card["last_sign_of_life_at"].is_string());
    }
    let idle = expect_gap(&app, 0, "realname", 3600..3700).await;
    assert!(idle["last_sign_of_life_at"].is_null());
}

on_both!(stock_that_the_carrier_does_not_know_yet_backs_off_too);
async fn stock_that_the_carrier_does_not_know_yet_backs_off_too(on: Deployment) {
    let app = start(on).await;
    app.carrier.card(iccid(0)).set_unknown(true);
    app.api.add_card(0).await;
    app.advance(5 * HOUR);
    let is_far = |card: &Value| time(&card["next_checks"]["realname"]) > app.now() + HOUR / 2;
    app.api.wait_for_card(0, is_far).await;
    app.api.patch(&format!("/cards/{}", iccid(0)), json!({ "note": "sold" })).await;
    assert!(!is_far(&app.api.card(0).await));
}

on_both!(a_config_without_adaptive_bounds_keeps_its_intervals);
async fn a_config_without_adaptive_bounds_keeps_its_intervals(on: Deployment) {
    let app = start(on).await;
    app.api.only_check(&[("real_name", 600), ("card_data", 7200)]).await;
    app.api.add_card(0).await;
    let package = json!({ "iccid": iccid(0), "period": "once", "allowance_bytes": GB });
    app.api.post("/packages", package).await;
    check(&app, 0, "carddata").await;
    use_for_an_hour(&app, 0..1, GB / 2).await;
    expect_gap(&app, 0, "carddata", 7200..7300).await;
    app.advance(48 * HOUR);
    expect_gap(&app, 0, "realname", 600..700).await;
}

on_both!(a_card_that_has_shown_life_goes_ahead_of_the_backlog);
async fn a_card_that_has_shown_life_goes_ahead_of_the_backlog(on: Deployment) {
    let app = start(on).await;
    let mut config = app.api.only_check(&[("real_name", 600)]).await;
    config["real_name_check_max_interval"] = 3600.into();
    app.api.put(&format!("/configs/{}", config["id"]), config).await;
    app.api.set_limit("realname", 1).await;
    // Its next check falls due in the middle of the others', where both ends come to it last.
    for cards in [0..20, 20..21, 21..41] {
        app.api.add_cards(cards.clone()).await;
        for number in cards {
            expect_gap(&app, number, "realname", 600..700).await;
            if number == 20 {
                check(&app, 20, "realname").await;
                expect_gap(&app, 20, "realname", 600..700).await;
            }
        }
    }
    app.carrier.card(iccid(20)).verify();
    let held = app.carrier.hold_calls();
    app.advance(Duration::from_secs(800));
    held.wait_for(1).await;
    // An urgent card is shown as due now.
    let since = app.now();
    app.api.wait_for_card(20, |card| time(&card["next_checks"]["realname"]) >= since).await;
    for _ in 0..2 {
        held.release(1);
        held.wait_for(1).await;
    }
    app.api.wait_for_card(20, |card| card["real_name_status"] == 1).await;
    eventually("the card to be forgotten", || async {
        (app.sql("SELECT count(*) FROM lively_cards").await == ["0"]).then_some(())
    })
    .await;
}

on_both!(a_card_that_runs_low_is_read_sooner_and_stopped_only_on_a_reading);
async fn a_card_that_runs_low_is_read_sooner_and_stopped_only_on_a_reading(on: Deployment) {
    let app = start(on).await;
    read_daily(&app).await;
    app.api.add_card(0).await;
    let order = json!({ "iccid": iccid(0), "period": "once", "allowance_bytes": 3 * GB });
    let package = format!("/packages/{}", app.api.post("/packages", order.clone()).await["id"]);
    assert!(check(&app, 0, "carddata").await["runs_out_at"].is_null());

    // Two hours are left, of which the next reading waits for three tenths.
    use_for_an_hour(&app, 0..1, GB).await;
    let card = expect_gap(&app, 0, "carddata", 2150..2250).await;
    let left = time(&card["runs_out_at"]) - time(&card["usage_as_of"]);
    assert!((7190..7400).contains(&left.num_seconds()), "{left}");
    assert_eq!(app.api.get(&package).await["runs_out_at"], card["runs_out_at"]);

    use_for_an_hour(&app, 0..1, 2 * GB - 1).await;
    app.advance(HOUR);
    let card = expect_gap(&app, 0, "carddata", 60..70).await;
    assert_eq!(card["stop_reasons"], json!([]), "the forecast is long past");

    app.carrier.card(iccid(0)).add_usage(1);
    app.advance(Duration::from_secs(70));
    app.api.wait_for_card(0, |card| card["stop_reasons"] == json!(["exhausted"])).await;
    let card = expect_gap(&app, 0, "carddata", 86_400..86_500).await;
    assert!(card["runs_out_at"].is_null());
}

on_both!(the_members_that_drain_a_pool_are_read_sooner);
async fn the_members_that_drain_a_pool_are_read_sooner(on: Deployment) {
    let app = start(on).await;
    read_daily(&app).await;
    for number in 0..5 {
        app.api.post("/cards", json!({ "iccid": iccid(number), "pool": "vans" })).await;
    }
    let order = json!({ "pool": "vans", "period": "once", "allowance_bytes": 12 * GB });
    let package = format!("/packages/{}", app.api.post("/packages", order).await["id"]);
    for number in 0..5 {
        check(&app, number, "carddata").await;
    }
    use_for_an_hour(&app, 0..4, GB).await;

    // Alone, it would take eight hours over what the four use up in two.
    let card = expect_gap(&app, 3, "carddata", 2150..2300).await;
    assert_eq!(app.api.get(&package).await["runs_out_at"], card["runs_out_at"]);
    check(&app, 4, "carddata").await;
    expect_gap(&app, 4, "carddata", 86_400..86_500).await;
}
