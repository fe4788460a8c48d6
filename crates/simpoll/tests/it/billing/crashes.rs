//! `kill -9` between the steps of a stop, and the loss of Redis.

use simpoll_core::NetworkStatus;

use super::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Moment {
    /// The reason and the command are written, and no worker has seen them.
    Queued,
    /// The call is on record, and never reaches the carrier.
    Recorded,
    /// The carrier has acted, and its answer is lost.
    Done,
    /// The carrier has accepted, and the read-back is out.
    Accepted,
}

on_both!(killing_the_process_at_any_step_neither_loses_a_stop_nor_invents_one);
async fn killing_the_process_at_any_step_neither_loses_a_stop_nor_invents_one(on: Deployment) {
    use Moment::*;
    tokio::join!(kill(on, Queued), kill(on, Recorded), kill(on, Done), kill(on, Accepted));
}

async fn kill(on: Deployment, moment: Moment) {
    let installation =
        Installation::new(on).await.with_config(&format!("{ACCOUNT}timeout = '5s'\n"));
    let carrier = &installation.carrier;
    let process = Process::start(&installation, "all").await;
    process.api.only_check(&[("card_data", 3600)]).await;
    process.api.set_limit("stoprestart", 1).await;
    process.api.add_card(1).await;
    process.api.wait_for_status(1, "active").await;
    let held = match moment {
        Moment::Queued | Moment::Accepted => carrier.hold_calls_of(Kind::Status),
        Moment::Recorded => carrier.hold_calls_of(Kind::Stop),
        Moment::Done => carrier.hold_answers_of(Kind::Stop),
    };
    if moment == Moment::Queued {
        process.api.add_card(2).await;
        held.wait_for(1).await;
    }
    process.api.post(&card_path(1, "/stop"), json!({})).await;
    held.wait_for(1).await;
    process.end("KILL").await;
    carrier.wait_until(|record| record.in_flight() == 0).await;
    held.release_all();
    let landed = matches!(moment, Moment::Done | Moment::Accepted);
    assert_eq!(carrier.card(iccid(1)).status() == NetworkStatus::Stopped, landed, "{moment:?}");
    let shown = installation.sql("SELECT network_status FROM iot_cards WHERE id = 1").await;
    assert_eq!(shown, ["active"], "{moment:?}");
    let key = installation.sql("SELECT idempotency_key FROM card_commands").await;

    let process = Process::start(&installation, "all").await;
    assert_eq!(process.api.wait_for_status(1, "stopped").await["our_stop"], true, "{moment:?}");
    assert_eq!(installation.keys(1), key, "{moment:?}");
}

on_cluster!(a_command_outlives_a_flush_of_redis);
async fn a_command_outlives_a_flush_of_redis(on: Deployment) {
    let app = shop_with(on, &format!("{ACCOUNT}change_cooldown = '1h'\n")).await;
    app.exhausted_card(1).await;
    app.api.wait_for_status(1, "stopped").await;
    app.api.remove_configs().await;
    app.api.sell(1, once(500)).await;
    app.redis::<()>("FLUSHALL");
    app.advance(DAY / 12);
    app.api.wait_for_status(1, "active").await;
}
