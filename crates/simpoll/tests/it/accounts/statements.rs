//! China Mobile's daily sweep, the spending of its live calls, and closing reads.

use std::time::Duration;

use chrono::{Datelike, Months, NaiveDate, TimeDelta};
use simpoll_core::Time;

use super::*;

const MB: i64 = 1 << 20;
const MOBILE: &str = "china-mobile";

/// An hour of a day in the next month, in Beijing.
fn next_month(app: &App, day: u32, hour: u32) -> Time {
    let today = (app.now() + TimeDelta::hours(8)).date_naive();
    let day = today.with_day(day).unwrap() + Months::new(1);
    day.and_hms_opt(hour, 0, 0).unwrap().and_utc() - TimeDelta::hours(8)
}

fn travel(app: &App, carrier: &Carrier, to: Time) {
    let by = (to - app.now()).to_std().unwrap();
    carrier.advance(by);
    app.advance(by);
}

/// A server that checks usage hourly, at noon on the 10th of a month.
async fn start(on: Deployment, carrier: &Carrier, keys: &str) -> App {
    let keys = format!("status_every = '0s'\n{keys}");
    let app = App::start_in(carrier.installation(on, &keys).await).await;
    travel(&app, carrier, next_month(&app, 10, 12));
    app.api.only_check(&[("card_data", 3600)]).await;
    app
}

on_both!(the_daily_sweep_reads_a_hundred_cards_a_call_and_dates_them_at_midnight);
async fn the_daily_sweep_reads_a_hundred_cards_a_call_and_dates_them_at_midnight(on: Deployment) {
    let mobile = Carrier::start(MOBILE).await;
    let app = start(on, &mobile, "max_rate = 10").await;
    let yesterday = app.now() - Duration::from_hours(24);
    for number in 0..2000 {
        mobile.card(iccid(number)).set_usage_as_of(yesterday, 3 * MB).set_usage(4 * MB);
    }
    import(&app.api, MOBILE, 0..2000).await;
    wait_for_count(&app, "cycle_used_bytes > 0", 2000).await;
    let record = mobile.record();
    let batches = record.recent_calls().filter(|call| call.iccids.len() > 1).count();
    assert!((19..=22).contains(&batches), "{batches} batch calls");

    let swept = "SELECT iccid FROM iot_cards WHERE last_card_data_check_at IS NULL ORDER BY id";
    let swept = app.sql(swept).await;
    let card = app.api.get(&format!("/cards/{}", swept[swept.len() / 2])).await;
    assert_eq!(card["cycle_used_bytes"], 3 * MB);
    assert_eq!(time(&card["usage_as_of"]).format("%d %T").to_string(), "09 16:00:00");

    travel(&app, &mobile, app.now() + Duration::from_hours(24));
    wait_for_count(&app, &format!("cycle_used_bytes = {}", 4 * MB), 2000).await;
}

on_both!(live_calls_go_first_to_the_due_cards_nearest_their_limit);
async fn live_calls_go_first_to_the_due_cards_nearest_their_limit(on: Deployment) {
    let mobile = Carrier::start(MOBILE).await;
    let app = start(on, &mobile, "max_rate = 10").await;
    let reason = json!({ "reason": "test" });
    app.api.post("/accounts/china-mobile/pause", reason.clone()).await;
    import(&app.api, MOBILE, 0..3000).await;
    // The middle of a backlog is the last to be served.
    let pool = app.api.post("/pools", json!({ "name": "shared", "account": MOBILE })).await;
    app.api
        .post(&format!("/pools/{}/members", pool["id"]), json!({ "iccids": [iccid(1530)] }))
        .await;
    let nearest = [1500, 1510, 1520, 1530];
    for number in 1450..1550 {
        let allowance = if nearest.contains(&number) { MB } else { 1024 * MB };
        let mut order = json!({ "period": "cycle", "allowance_bytes": allowance });
        match number {
            1530 => order["pool"] = pool["name"].clone(),
            _ => order["iccid"] = iccid(number).into(),
        }
        app.api.post("/packages", order).await;
    }
    app.api.post("/accounts/china-mobile/resume", reason).await;

    let checked_at = async |number| {
        let checked = |card: &Value| card["last_card_data_check_at"].is_string();
        time(&app.api.wait_for_card(number, checked).await["last_card_data_check_at"])
    };
    for number in nearest {
        checked_at(number).await;
    }
    let checked = "SELECT count(*) FROM iot_cards JOIN packages ON card_id = iot_cards.id
        WHERE last_card_data_check_at IS NOT NULL";
    let with_a_package: usize = app.sql(checked).await[0].parse().unwrap();
    assert!(with_a_package < 30, "{with_a_package} cards with a package were as early");
}

on_both!(a_closing_read_completes_last_cycles_history_at_china_mobile);
async fn a_closing_read_completes_last_cycles_history_at_china_mobile(on: Deployment) {
    a_closing_read_completes_the_history(on, MOBILE).await;
}

on_both!(a_closing_read_completes_last_cycles_history_at_alibaba_cloud);
async fn a_closing_read_completes_last_cycles_history_at_alibaba_cloud(on: Deployment) {
    a_closing_read_completes_the_history(on, "aliyun").await;
}

async fn a_closing_read_completes_the_history(on: Deployment, name: &'static str) {
    let carrier = Carrier::start(name).await;
    let app = start(on, &carrier, "max_rate = 100").await;
    let (card, turn) = (carrier.card(iccid(1)), next_month(&app, 1, 0));
    card.set_usage(10 * MB);
    import(&app.api, name, 1..2).await;
    app.api.wait_for_card(1, |card| card["cycle_used_bytes"] == 10 * MB).await;

    // The last five megabytes come too late for any live check, and the next cycle is read first.
    card.set_usage_as_of(turn - Duration::from_mins(1), 15 * MB);
    card.set_usage_as_of(turn + Duration::from_mins(1), MB);
    app.api.post(&format!("/accounts/{name}/pause"), json!({ "reason": "" })).await;
    travel(&app, &carrier, turn + Duration::from_hours(1));
    app.api.post(&format!("/accounts/{name}/resume"), json!({ "reason": "" })).await;
    app.api.wait_for_card(1, |card| card["cycle_used_bytes"] == MB).await;
    travel(&app, &carrier, turn + Duration::from_hours(5));

    let first_day = (turn + TimeDelta::hours(8)).date_naive();
    let day_of = |row: &Value| row["day"].as_str().unwrap().parse::<NaiveDate>().unwrap();
    let last_cycle = |usage: &Value| -> i64 {
        let rows = usage["items"].as_array().unwrap().iter().filter(|row| day_of(row) < first_day);
        rows.map(|row| row["used_bytes"].as_i64().unwrap()).sum()
    };
    let path = format!("/cards/{}/usage", iccid(1));
    let usage = app.api.wait_for(&path, |usage| last_cycle(usage) > 10 * MB).await;
    assert_eq!(last_cycle(&usage), 15 * MB);
    assert_eq!(app.api.card(1).await["cycle_used_bytes"], MB);
}
