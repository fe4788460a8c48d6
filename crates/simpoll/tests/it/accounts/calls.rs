//! Calls are scarce: none is made that an earlier answer has made needless.

use std::time::Duration;

use simpoll_sim::Quirk;

use super::*;

const ALL_THREE: &str = "real_name_status = 1 AND last_card_data_check_at IS NOT NULL \
    AND network_status = 'active'";

on_both!(ten_thousand_china_unicom_cards_get_all_three_facts_in_about_200_calls);
async fn ten_thousand_china_unicom_cards_get_all_three_facts_in_about_200_calls(on: Deployment) {
    let unicom = Carrier::start("china-unicom").await;
    unicom.configure(|settings| settings.verified_share = 1.0);
    let app = App::start_in(unicom.installation(on, "max_rate = 100").await).await;
    app.api.only_check(&[("real_name", 3600), ("card_data", 3600)]).await;
    import(&app.api, "china-unicom", 0..10_000).await;
    wait_for_count(&app, ALL_THREE, 10_000).await;
    app.api.wait_for("/accounts/china-unicom", |account| account["backlog"] == 0).await;
    let calls = unicom.record().calls();
    println!("{calls} calls");
    assert!((200..=210).contains(&calls), "{calls} calls");
}

on_both!(a_card_moves_to_whichever_check_is_more_frequent_and_misses_neither);
async fn a_card_moves_to_whichever_check_is_more_frequent_and_misses_neither(on: Deployment) {
    let unicom = Carrier::start("china-unicom").await;
    let app = App::start_in(unicom.installation(on, "max_rate = 100").await).await;
    import(&app.api, "china-unicom", 1..2).await;
    app.api.wait_for_card(1, |card| card["last_card_data_check_at"].is_string()).await;

    unicom.card(iccid(1)).verify();
    app.advance(Duration::from_secs(31));
    app.api.wait_for_card(1, |card| card["real_name_status"] == 1).await;

    // From now on both checks are hourly.
    unicom.card(iccid(1)).set_real_name(simpoll_core::RealName::Unverified);
    app.advance(Duration::from_secs(3601));
    app.api.wait_for_card(1, |card| card["real_name_status"] == 0).await;
}

on_both!(a_check_that_keeps_failing_does_not_starve_the_one_that_rides_along);
async fn a_check_that_keeps_failing_does_not_starve_the_one_that_rides_along(on: Deployment) {
    let unicom = Carrier::start("china-unicom").await;
    let app = App::start_in(unicom.installation(on, "max_rate = 100").await).await;
    unicom.card(iccid(1)).set_fault(Fault::MissingField.times(1));
    app.api.only_check(&[("real_name", 3600), ("card_data", 7200)]).await;
    import(&app.api, "china-unicom", 1..2).await;
    app.api.wait_for_card(1, |card| card["last_card_data_check_at"].is_string()).await;
    assert_eq!(unicom.record().calls(), 2);
}

on_both!(a_card_that_spoils_its_batch_is_found_and_fails_alone);
async fn a_card_that_spoils_its_batch_is_found_and_fails_alone(on: Deployment) {
    let unicom = Carrier::start("china-unicom").await;
    unicom.configure(|settings| settings.quirks = vec![Quirk::UnknownCardFailsBatch]);
    unicom.card(iccid(17)).set_unknown(true);
    let app = App::start_in(unicom.installation(on, "max_rate = 100").await).await;
    app.api.only_check(&[("card_data", 3600)]).await;
    import(&app.api, "china-unicom", 0..50).await;
    wait_for_count(&app, "last_card_data_check_at IS NOT NULL", 49).await;
    app.api.wait_for_card(17, |card| card["last_error"].is_string()).await;
    assert!(unicom.record().calls() <= 13, "one call, and two for each of six halvings");
}

on_both!(a_china_telecom_number_is_looked_up_once_and_kept);
async fn a_china_telecom_number_is_looked_up_once_and_kept(on: Deployment) {
    let telecom = Carrier::start("china-telecom").await;
    let app = App::start_in(telecom.installation(on, "max_rate = 100").await).await;
    app.api.only_check(&[("real_name", 1)]).await;
    import(&app.api, "china-telecom", 1..2).await;
    telecom.wait_until(|record| record.calls_of(Kind::RealName) >= 3).await;
    assert_eq!(app.api.card(1).await["msisdn"], telecom.card(iccid(1)).msisdn());
    assert_eq!(telecom.record().calls_of(Kind::Other), 1);
}

on_both!(a_card_that_draws_a_503_for_its_whole_batch_does_not_hold_the_account_down);
async fn a_card_that_draws_a_503_for_its_whole_batch_does_not_hold_the_account_down(
    on: Deployment,
) {
    let app = App::start_in(Installation::new(on).await.with_config("batch_size = 50")).await;
    app.api.only_check(&[("real_name", 3600)]).await;
    app.carrier.card(iccid(17)).set_fault(Fault::Unavailable);
    import(&app.api, "default", 0..40).await;
    wait_for_count(&app, "last_realname_check_at IS NOT NULL AND last_error IS NULL", 39).await;
    wait_for_state(&app.api, "default", "ok").await;
}

on_both!(no_card_of_a_batch_is_blamed_while_the_account_is_down);
async fn no_card_of_a_batch_is_blamed_while_the_account_is_down(on: Deployment) {
    let app = App::start_in(Installation::new(on).await.with_config("batch_size = 50")).await;
    app.api.only_check(&[("real_name", 3600)]).await;
    app.carrier.set_fault(Fault::Unavailable);
    import(&app.api, "default", 0..200).await;
    wait_for_state(&app.api, "default", "down").await;
    more_calls(&app.carrier, 3).await;
    wait_for_count(&app, "last_error IS NULL", 200).await;
}

on_both!(a_check_that_rides_along_can_still_be_triggered);
async fn a_check_that_rides_along_can_still_be_triggered(on: Deployment) {
    let unicom = Carrier::start("china-unicom").await;
    let app = App::start_in(unicom.installation(on, "max_rate = 2").await).await;
    app.api.only_check(&[("real_name", 3600), ("card_data", 3600)]).await;
    import(&app.api, "china-unicom", 0..300).await;
    wait_for_count(&app, "last_realname_check_at IS NOT NULL", 300).await;
    unicom.configure(|settings| settings.verified_share = 1.0);
    let trigger = app.api.post("/triggers", json!({ "task_type": "realname", "filter": {} })).await;
    app.api.wait_for(&format!("/triggers/{}", trigger["id"]), |it| it["succeeded"] == 300).await;
    wait_for_count(&app, "real_name_status = 1", 300).await;
}
