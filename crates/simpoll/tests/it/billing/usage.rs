//! Readings, as they arrive through the loop.

use chrono::TimeDelta;
use simpoll_core::Calendar;

use super::*;

/// Moves the clocks to this long after the start of a later cycle.
fn go_to_rollover(app: &App, timezone: &str, cycle_start_day: u8, after: TimeDelta) {
    let (timezone, none) = (timezone.parse().unwrap(), Duration::ZERO);
    let calendar =
        Calendar { timezone, cycle_start_day, rollover_grace: none, usage_refresh: none };
    let next = calendar.cycle_after(calendar.cycle_at(app.now() + DAY), 1);
    app.advance((calendar.start_of(next) + after - app.now()).to_std().unwrap());
}

/// Ends once the carrier has been asked for usage this many more times.
async fn more_usage_calls(app: &App, calls: u64) {
    let goal = app.carrier.record().calls_of(Kind::Usage) + calls;
    app.carrier.wait_until(|record| record.calls_of(Kind::Usage) >= goal).await;
}

async fn days(app: &App, query: &str) -> Vec<Value> {
    let days = app.api.items(&card_path(1, &format!("/usage{query}"))).await;
    days.iter().map(|day| day["used_bytes"].clone()).collect()
}

on_both!(usage_is_booked_by_day_and_a_confirmed_drop_is_taken_back);
async fn usage_is_booked_by_day_and_a_confirmed_drop_is_taken_back(on: Deployment) {
    let app = shop(on).await;
    go_to_rollover(&app, "Asia/Shanghai", 1, TimeDelta::hours(12));
    app.live_card(1).await;
    let package = app.api.sell(1, monthly(5000)).await;
    for total in [100, 1000] {
        app.reads(1, total).await;
        app.advance(DAY);
    }
    app.reads(1, 1030).await;
    assert_eq!(days(&app, "").await, [30, 900, 100]);
    let page = app.api.get(&card_path(1, "/usage?limit=2")).await;
    assert_eq!(
        days(&app, &format!("?cursor={}", page["next_cursor"].as_str().unwrap())).await,
        [100]
    );
    let middle = page["items"][1]["day"].as_str().unwrap();
    assert_eq!(days(&app, &format!("?from={middle}&to={middle}")).await, [900]);

    app.carrier.card(iccid(1)).set_usage(0);
    more_usage_calls(&app, 3).await;
    assert_eq!(app.api.card(1).await["cycle_used_bytes"], 1030);

    app.carrier.card(iccid(1)).set_usage(150);
    let card = app.api.wait_for_card(1, |card| card["cycle_used_bytes"] == 150).await;
    assert_eq!(card["remaining_bytes"], 4850);
    assert_eq!(app.api.get(&package).await["used_bytes"], 150);
    assert_eq!(days(&app, "").await, [50, 100]);
    assert_eq!(app.api.event(1, "usage_taken_back").await["detail"]["bytes"], 880);
}

on_both!(a_late_rollover_on_the_accounts_own_day_charges_nothing_twice);
async fn a_late_rollover_on_the_accounts_own_day_charges_nothing_twice(on: Deployment) {
    let zone = "America/New_York";
    let app = shop_with(on, &format!("cycle_start_day = 31\ntimezone = '{zone}'\n")).await;
    app.carrier.configure(|settings| {
        (settings.cycle_start_day, settings.timezone) = (Some(31), zone.parse().unwrap());
        settings.rollover_delay = DAY / 4;
    });
    go_to_rollover(&app, zone, 31, TimeDelta::hours(-1));
    app.live_card(1).await;
    let package = app.api.sell(1, monthly(1000)).await;
    app.reads(1, 990).await;

    app.advance(DAY / 12);
    app.api.wait_for(&package, |package| package["used_bytes"] == 0).await;
    more_usage_calls(&app, 2).await;
    assert_eq!(app.api.card(1).await["remaining_bytes"], 1000);

    app.advance(DAY / 4);
    assert_eq!(app.reads(1, 20).await["remaining_bytes"], 980);
    assert_eq!(app.changes(1), []);
}

on_both!(a_repeated_or_late_reading_books_nothing);
async fn a_repeated_or_late_reading_books_nothing(on: Deployment) {
    let app = shop(on).await;
    app.live_card(1).await;
    app.api.sell(1, monthly(1000)).await;
    app.reads(1, 300).await;
    assert_eq!(app.next_reading(1).await["remaining_bytes"], 700);

    let late = json!({ "used_bytes": 2000, "as_of": app.now() - DAY });
    app.carrier.card(iccid(1)).set_fault(Fault::http(200, late.to_string()).only(Kind::Usage));
    more_usage_calls(&app, 3).await;
    let card = app.api.card(1).await;
    assert_eq!((&card["remaining_bytes"], &card["last_error"]), (&json!(700), &Value::Null));
}

on_both!(a_top_up_after_an_outage_that_spans_a_rollover_pays_for_nothing_earlier);
async fn a_top_up_after_an_outage_that_spans_a_rollover_pays_for_nothing_earlier(on: Deployment) {
    let app = shop(on).await;
    app.live_card(1).await;
    let first = app.api.sell(1, once(100)).await;
    app.reads(1, 90).await;
    app.carrier.card(iccid(1)).set_fault(Fault::Rubbish.only(Kind::Usage));
    app.api.wait_for_card(1, |card| card["last_error"].is_string()).await;
    go_to_rollover(&app, "Asia/Shanghai", 1, TimeDelta::days(2));
    app.carrier.card(iccid(1)).set_usage(70);
    let top_up = app.api.sell(1, once(500)).await;
    app.carrier.card(iccid(1)).clear_fault();

    let card = app.reads(1, 75).await;
    assert_eq!((&card["remaining_bytes"], &card["cycle_overage_bytes"]), (&json!(495), &json!(60)));
    assert_eq!(app.api.get(&first).await["overage_bytes"], 60);
    assert_eq!(app.api.get(&top_up).await["used_bytes"], 5);
    assert_eq!(app.changes(1), []);
}
