//! Seeded faults against the built binary, while business goes on. `docs/faults.md` explains it.
//!
//! A run is made of rounds, in which a few faults overlap. Limits are judged after every round.
//! After every fifty faults all comes to rest, and each card is judged.

mod business;
mod evidence;
mod faults;
mod judge;
mod report;
mod stage;
#[allow(unused, reason = "this target needs only a part of it")]
#[path = "../it/support/mod.rs"]
mod support;

use std::{
    env,
    time::{Duration, Instant},
};

use futures_util::future::join_all;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use business::Business;
use faults::{Deck, Strike};
use report::Report;
use stage::Stage;
use support::Deployment;

/// Enough for every fault to strike once.
const SHORT_RUN: usize = 15;
const FAULTS_BETWEEN_AUDITS: usize = 50;
/// What is still wrong after this long at rest counts as a finding.
const AUDIT_PATIENCE: Duration = Duration::from_secs(90);

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_cluster_keeps_its_promises_through_faults() {
    Run::start(Deployment::Cluster).await.finish().await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn an_embedded_server_keeps_its_promises_through_faults() {
    Run::start(Deployment::Embedded).await.finish().await;
}

struct Run {
    stage: Stage,
    business: Business,
    deck: Deck,
    report: Report,
}

impl Run {
    async fn start(on: Deployment) -> Self {
        let setting = |name| env::var(name).ok().map(|text| text.parse::<usize>().expect(name));
        let seed = setting("SIMPOLL_CHAOS_SEED").unwrap_or(1) as u64;
        let stage = Stage::start(on).await;
        let business = Business::open(&stage, seed).await;
        let deck = Deck::new(on, seed, setting("SIMPOLL_CHAOS_FAULTS").unwrap_or(SHORT_RUN));
        Self { stage, business, deck, report: Report::new(on, seed) }
    }

    async fn finish(self) {
        let Self { stage, business, mut deck, mut report } = self;
        while deck.left() > 0 {
            let closing = CancellationToken::new();
            let rounds = async {
                let until = deck.left().saturating_sub(FAULTS_BETWEEN_AUDITS);
                while deck.left() > until {
                    play_round(&stage, &business, &deck.deal(), &mut report).await;
                }
                closing.cancel();
            };
            tokio::join!(rounds, business.run(&stage, &closing));
            audit(&stage, &business, &mut report).await;
            business.delete_imported_cards(&stage).await;
        }
        assert_eq!(stage.panics(), [""; 0]);
        println!("{}", report.summary(&stage, &business));
    }
}

async fn play_round(stage: &Stage, business: &Business, round: &[Strike], report: &mut Report) {
    report.note_strikes(round);
    join_all(round.iter().map(|strike| strike.run(stage))).await;
    let ended = Instant::now();
    stage.recover().await;
    report.note_recovery(round, ended.elapsed());

    let load = evidence::load(stage, business);
    report.note_load(&load);
    insist(&judge::load(&load));
}

async fn audit(stage: &Stage, business: &Business, report: &mut Report) {
    let (rested, before) = (Instant::now(), stage.carrier().record());
    loop {
        sleep(Duration::from_secs(2)).await;
        let findings = judge::fleet(&evidence::fleet(stage, business, &before).await);
        if findings.is_empty() || rested.elapsed() > AUDIT_PATIENCE {
            insist(&findings);
            return report.note_audit(rested.elapsed());
        }
    }
}

fn insist(findings: &[judge::Finding]) {
    assert!(findings.is_empty(), "promises were broken: {findings:#?}");
}
