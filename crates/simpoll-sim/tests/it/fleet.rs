//! What happens to cards over time.

use std::{collections::HashSet, time::Duration};

use simpoll_core::{NetworkStatus, RealName};
use simpoll_sim::{Settings, Simulator};

use crate::client::{CARD, OTHER_CARD, advance_to_next, ask, call, change};

const HOUR: Duration = Duration::from_hours(1);

fn fleet() -> impl Iterator<Item = String> {
    (0..1000).map(|number| format!("8986{number:016}"))
}

async fn reading(carrier: &Simulator, iccid: &str) -> i64 {
    ask(carrier, iccid, "usage").send().await.json["used_bytes"].as_i64().unwrap()
}

#[tokio::test]
async fn cards_get_verified_over_time_in_the_order_of_the_seed() {
    let verified_by_half_time = async |seed| {
        let verify_within = Some(20_000 * HOUR);
        let carrier =
            Simulator::start(Settings { seed, verify_within, ..Settings::default() }).await;
        let is_verified = |iccid: &String| carrier.card(iccid).real_name() == RealName::Verified;
        carrier.advance(10_000 * HOUR);
        let verified: Vec<_> = fleet().filter(is_verified).collect();
        carrier.advance(10_000 * HOUR);
        assert!(fleet().all(|iccid| is_verified(&iccid)));
        verified
    };
    let verified = verified_by_half_time(1).await;
    assert!((400..600).contains(&verified.len()));
    assert_eq!(verified, verified_by_half_time(1).await);
    assert_ne!(verified, verified_by_half_time(2).await);
}

#[tokio::test]
async fn each_card_grows_at_its_own_rate_around_the_median() {
    let carrier = Simulator::start(Settings::default()).await;
    advance_to_next(&carrier, 2);
    carrier.configure(|settings| settings.usage_rate = 1000);
    carrier.advance(100 * HOUR);
    carrier.configure(|settings| settings.usage_rate = 0);
    carrier.advance(100 * HOUR);
    let mut rates: Vec<_> =
        fleet().map(|iccid| carrier.card(iccid).used_bytes() / 360_000).collect();
    rates.sort();
    assert!((100..200).contains(&rates[0]) && (5000..10_010).contains(&rates[999]), "{rates:?}");
    assert!((850..1150).contains(&rates[500]), "{rates:?}");
}

#[tokio::test]
async fn usage_grows_until_a_stop_takes_effect_and_again_after_a_resume() {
    let carrier = Simulator::start(Settings { change_delay: HOUR, ..Settings::default() }).await;
    advance_to_next(&carrier, 2);
    carrier.card(CARD).set_usage_rate(1);
    for (name, hours_of_use) in [("stop", 1), ("resume", 10)] {
        change(&carrier, name, name).send().await;
        carrier.advance(10 * HOUR);
        assert_eq!(reading(&carrier, CARD).await / 3600, hours_of_use);
    }
}

#[tokio::test]
async fn readings_lag() {
    let carrier = Simulator::start(Settings { usage_lag: HOUR, ..Settings::default() }).await;
    advance_to_next(&carrier, 2);
    carrier.card(CARD).set_usage_as_of(carrier.now() - 2 * HOUR, 5).add_usage(2);
    assert_eq!((reading(&carrier, CARD).await, carrier.card(CARD).used_bytes()), (5, 7));
    carrier.advance(HOUR);
    assert_eq!(reading(&carrier, CARD).await, 7);
}

#[tokio::test]
async fn a_late_rollover_repeats_the_old_total_and_loses_no_new_usage() {
    let carrier = Simulator::start(Settings {
        cycle_start_day: Some(15),
        rollover_delay: 24 * HOUR,
        dated_usage: true,
        ..Settings::default()
    })
    .await;
    advance_to_next(&carrier, 14);
    carrier.card(CARD).set_usage(100);
    carrier.advance(24 * HOUR);
    carrier.card(CARD).add_usage(7);
    let new_cycle = carrier.now().date_naive().to_string();
    let late = ask(&carrier, CARD, "usage").send().await.json;
    assert!(late["used_bytes"] == 100 && late["cycle_start"] != new_cycle, "{late}");
    carrier.advance(24 * HOUR);
    let turned = ask(&carrier, CARD, "usage").send().await.json;
    assert!(turned["used_bytes"] == 7 && turned["cycle_start"] == new_cycle, "{turned}");
}

#[tokio::test]
async fn glitches_drop_vanish_or_repeat_but_never_exceed_the_truth() {
    let carrier = Simulator::start(Settings { glitch_share: 0.5, ..Settings::default() }).await;
    advance_to_next(&carrier, 2);
    let (mut seen, mut last) = (HashSet::new(), 0);
    for truth in (1..100).map(|step| step << 20) {
        carrier.card(CARD).set_usage(truth);
        let bytes = reading(&carrier, CARD).await;
        assert!(bytes <= truth);
        seen.insert(match bytes {
            0 => "zero",
            _ if bytes == truth => "true",
            _ if bytes == last => "repeat",
            _ => "drop",
        });
        last = bytes;
    }
    assert_eq!(seen, ["zero", "true", "repeat", "drop"].into());
}

#[tokio::test]
async fn rising_usage_takes_no_memory_and_spares_stopped_cards() {
    let settings = Settings { rising_usage: true, record_cards: false, ..Settings::default() };
    let carrier = Simulator::start(settings).await;
    assert!(reading(&carrier, CARD).await < reading(&carrier, CARD).await);
    let stats = call(&carrier, "GET", "/sim/stats").send().await.json;
    assert_eq!([&stats["cards_in_memory"], &stats["distinct_cards"]], [0, 0]);
    assert_eq!(carrier.record().recent_calls().count(), 0);

    carrier.card(OTHER_CARD).set_status(NetworkStatus::Stopped);
    assert_eq!(reading(&carrier, OTHER_CARD).await, reading(&carrier, OTHER_CARD).await);
}

#[tokio::test]
async fn about_the_set_share_of_calls_fails() {
    let carrier = Simulator::start(Settings { error_share: 0.25, ..Settings::default() }).await;
    let mut failed = 0;
    for iccid in fleet().take(200) {
        failed += usize::from(ask(&carrier, &iccid, "status").send().await.status == 500);
    }
    assert!((30..70).contains(&failed), "{failed}");
}
