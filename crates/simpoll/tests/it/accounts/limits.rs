//! An account's limits hold over all workers, and its troubles stay its own.
//!
//! How evenly calls arrive, and how many, depends on the machine; `bench/` measures that.

use std::time::{Duration, Instant};

use simpoll_sim::Quirk;

use super::*;

on_both!(an_accounts_rate_holds_over_all_workers_and_task_types);
async fn an_accounts_rate_holds_over_all_workers_and_task_types(on: Deployment) {
    let app = App::start_in(Installation::new(on).await.with_config("max_rate = 20")).await;
    let workers = more_workers(&app).await;
    app.carrier.set_latency(Duration::from_millis(100));
    let began = Instant::now();
    import(&app.api, "default", 0..2000).await;
    more_calls(&app.carrier, 100).await;
    let record = app.carrier.record();
    assert!(record.calls() as f64 <= 20.0 * began.elapsed().as_secs_f64());
    assert!(record.calls_of(Kind::RealName) > 0 && record.calls_of(Kind::Usage) > 0);
    for worker in &workers {
        eventually("a share for every worker", || async {
            worker.log().contains("check succeeded").then_some(())
        })
        .await;
    }
}

on_both!(an_accounts_concurrency_holds_over_all_workers_and_task_types);
async fn an_accounts_concurrency_holds_over_all_workers_and_task_types(on: Deployment) {
    let app = App::start_in(Installation::new(on).await.with_config("max_concurrency = 5")).await;
    let _workers = more_workers(&app).await;
    app.carrier.set_latency(Duration::from_millis(40));
    import(&app.api, "default", 0..1000).await;
    let both = |record: &simpoll_sim::Record| {
        record.calls_of(Kind::RealName).min(record.calls_of(Kind::Usage)) >= 100
    };
    app.carrier.wait_until(both).await;
    assert_eq!(app.carrier.record().peak(), 5);
}

on_both!(an_account_that_hangs_leaves_the_other_its_slots);
async fn an_account_that_hangs_leaves_the_other_its_slots(on: Deployment) {
    trouble_stays_with_its_account(on, Fault::Hang, "down").await;
}

on_both!(an_account_that_is_throttled_leaves_the_other_its_slots);
async fn an_account_that_is_throttled_leaves_the_other_its_slots(on: Deployment) {
    let throttled = Fault::Throttled { retry_after: Duration::from_secs(1) };
    trouble_stays_with_its_account(on, throttled, "throttled").await;
}

on_both!(an_account_with_a_wrong_password_leaves_the_other_its_slots);
async fn an_account_with_a_wrong_password_leaves_the_other_its_slots(on: Deployment) {
    trouble_stays_with_its_account(on, Fault::WrongPassword, "down").await;
}

/// Throughput is slots over latency, and a probe of the troubled account takes one slot of the 50.
async fn trouble_stays_with_its_account(on: Deployment, fault: Fault, state: &str) {
    let troubled = Carrier::start("gateway").await;
    troubled.set_fault(fault);
    let app = App::start_in(troubled.installation(on, "timeout = '2s'").await).await;
    app.api.only_check(&[("real_name", 3600)]).await;
    let often = json!({
        "name": "often", "priority": -1, "account": "default",
        "real_name_check_enabled": true, "real_name_check_interval": 1,
    });
    app.api.post("/configs", often).await;
    import(&app.api, "default", 0..100).await;
    import(&app.api, "gateway", 1000..1200).await;
    wait_for_state(&app.api, "gateway", state).await;
    for _ in 0..3 {
        more_calls(&troubled, 1).await;
        app.carrier.hold_calls().wait_for(49).await;
    }

    // The interval is an hour, so these checks are the ones that were put off.
    troubled.clear_fault();
    wait_for_count(&app, "account = 'gateway' AND last_realname_check_at IS NOT NULL", 200).await;
    wait_for_state(&app.api, "gateway", "ok").await;
}

on_both!(one_card_that_always_draws_a_503_does_not_hold_its_account_down);
async fn one_card_that_always_draws_a_503_does_not_hold_its_account_down(on: Deployment) {
    let app = App::start(on).await;
    app.api.only_check(&[("real_name", 1)]).await;
    app.carrier.card(iccid(0)).set_fault(Fault::Unavailable);
    app.api.add_cards(0..10).await;
    app.api.wait_for_card(0, |card| card["last_error"].is_string()).await;
    wait_for_count(&app, "last_realname_check_at IS NOT NULL", 9).await;
    wait_for_state(&app.api, "default", "ok").await;
}

on_both!(all_callers_share_one_token_and_one_renewal);
async fn all_callers_share_one_token_and_one_renewal(on: Deployment) {
    let mobile = Carrier::start("china-mobile").await;
    mobile.configure(|settings| settings.quirks = vec![Quirk::EveryLoginRenews]);
    mobile.set_latency(Duration::from_millis(50));
    let app = App::start_in(mobile.installation(on, "max_rate = 200").await).await;
    let _workers = more_workers(&app).await;
    app.api.only_check(&[("real_name", 1)]).await;
    import(&app.api, "china-mobile", 0..300).await;
    more_calls(&mobile, 200).await;
    assert_eq!(mobile.record().calls_of(Kind::Login), 1);

    mobile.expire_token();
    more_calls(&mobile, 200).await;
    assert_eq!(mobile.record().calls_of(Kind::Login), 2);
    wait_for_count(&app, "last_error IS NULL AND last_realname_check_at IS NOT NULL", 300).await;
}
