//! What every connector must do, tried against the simulator of its carrier.

use std::time::Duration;

use chrono::Utc;
use simpoll_carrier::{CardFailure, Failure};
use simpoll_core::{Change, Fact, Iccid, NetworkStatus, RealName};
use simpoll_sim::{Fault, Protocol, Quirk, Settings, Simulator};

use crate::{
    canned::describe,
    client::{CUSTOMER, Client, ICCID, KEY, SECRET, credentials, iccids},
};

macro_rules! contract {
    ($($module:ident: $case:expr;)*) => {$(
        mod $module {
            use super::*;

            contract!(@tests $case,
                facts_are_read_as_the_carrier_holds_them,
                an_unlisted_status_is_unknown_and_keeps_its_code,
                a_missing_or_empty_field_is_never_a_value,
                an_unknown_card_fails_alone,
                a_malformed_iccid_is_not_blamed_on_the_account,
                a_stop_and_a_resume_take_effect_and_may_be_repeated,
                a_refused_change_is_not_accepted,
                only_an_activation_activates,
                an_activation_lifts_no_stop,
                trouble_with_the_account_is_not_blamed_on_the_card,
                the_check_tells_good_credentials_from_bad,
                every_request_takes_a_turn_at_the_pacer
            );
        }
    )*};
    (@tests $case:expr, $($test:ident),*) => {$(
        #[tokio::test]
        async fn $test() {
            super::$test(Pair::start($case).await).await;
        }
    )*};
}

contract! {
    gateway: GATEWAY;
    gateway_in_batches: Case { settings: &[("batch_size", "20")], ..GATEWAY };
    china_mobile: MOBILE;
    china_mobile_pb: Case { quirks: &[Quirk::PbPlatform], ..MOBILE };
    china_unicom: UNICOM;
    china_unicom_failing_batches: Case { quirks: &[Quirk::UnknownCardFailsBatch], ..UNICOM };
    china_telecom: Case::new("china-telecom", Protocol::ChinaTelecom);
    aliyun: ALIYUN;
    aliyun_with_quirks: Case {
        quirks: &[Quirk::ThrottleWith400, Quirk::RefuseWith2xx, Quirk::NoPersonalRealName],
        ..ALIYUN
    };
    cisco: CISCO;
    cisco_with_quirks: Case { quirks: &[Quirk::ThrottleWith400, Quirk::RefuseWith2xx], ..CISCO };
}

const GATEWAY: Case = Case::new("gateway", Protocol::Gateway);
const MOBILE: Case = Case::new("china-mobile", Protocol::ChinaMobile);
const UNICOM: Case = Case::new("china-unicom", Protocol::ChinaUnicom);
const ALIYUN: Case = Case::new("aliyun", Protocol::Aliyun);
const CISCO: Case = Case::new("cisco", Protocol::Cisco);
/// Exact in every carrier's unit.
const USED: i64 = 13_107_200;
const DAY: Duration = Duration::from_hours(24);

async fn facts_are_read_as_the_carrier_holds_them(mut pair: Pair) {
    pair.carrier.card(ICCID).set_usage(USED);
    pair.advance(DAY).await;
    assert_eq!(pair.client.read(Fact::Usage).await.unwrap().usage.unwrap().used_bytes, USED);
    for real_name in [RealName::Unverified, RealName::Verified] {
        pair.carrier.card(ICCID).set_real_name(real_name);
        let read = pair.client.read(Fact::RealName).await.map(|facts| facts.real_name);
        let supported = pair.facts().contains(&Fact::RealName);
        let unsupported = Err(CardFailure::Unsupported.into());
        assert_eq!(read, if supported { Ok(Some(real_name)) } else { unsupported });
    }
    use NetworkStatus::{Active, Cancelled, Inactive, Stopped};
    for status in [Inactive, Active, Stopped, Cancelled] {
        pair.carrier.card(ICCID).set_status(status);
        assert_eq!(pair.status().await, status);
    }
}

async fn an_unlisted_status_is_unknown_and_keeps_its_code(pair: Pair) {
    pair.carrier.card(ICCID).set_status_code(Some("77"));
    let status = pair.client.read(Fact::Status).await.unwrap().status.unwrap();
    assert_eq!(status.network, NetworkStatus::Unknown);
    assert!(status.code.starts_with("77"), "{status:?}");
}

async fn a_missing_or_empty_field_is_never_a_value(pair: Pair) {
    for fault in [Fault::MissingField, Fault::EmptyField, Fault::Rubbish] {
        pair.carrier.card(ICCID).set_fault(fault.clone());
        for fact in pair.facts() {
            assert_eq!(describe(pair.client.read(fact).await), "unreadable", "{fault:?}, {fact}");
        }
    }
}

async fn an_unknown_card_fails_alone(pair: Pair) {
    // China Telecom is also asked for the card without its check digit.
    for spelling in [ICCID, &ICCID[..19]] {
        pair.carrier.card(spelling).set_unknown(true);
    }
    for fact in pair.facts() {
        let outcome = pair.client.read(fact).await;
        assert!(matches!(outcome, Err(Failure::Card(_))), "{fact}: {outcome:?}");
    }
    let batch = iccids(pair.client.connector().traits().batch_size(Fact::Usage).unwrap() as usize);
    let [first, .., last] = &batch[..] else { return };
    pair.carrier.card(first).set_usage(USED);
    pair.carrier.card(last).set_unknown(true);
    let answers = match pair.client.read_many(Fact::Usage, &batch).await {
        Err(Failure::Batch(_)) => {
            pair.client.read_many(Fact::Usage, &batch[..batch.len() - 1]).await.unwrap()
        }
        outcome => {
            let mut answers = outcome.unwrap();
            assert_eq!(answers.pop(), Some(Err(CardFailure::NotFound)));
            answers
        }
    };
    let used: Vec<_> =
        answers.into_iter().map(|it| it.unwrap().usage.unwrap().used_bytes).collect();
    assert_eq!((used[0], used.iter().sum::<i64>(), used.len()), (USED, USED, batch.len() - 1));
}

async fn a_malformed_iccid_is_not_blamed_on_the_account(pair: Pair) {
    let malformed = [Iccid::from_stored("8986 0123456789012345")];
    for fact in pair.facts() {
        let outcome = pair.client.read_many(fact, &malformed).await;
        let fails_alone = matches!(outcome.as_deref(), Ok([Err(_)]) | Err(Failure::Card(_)));
        assert!(fails_alone, "{fact}: {outcome:?}");
    }
}

async fn a_stop_and_a_resume_take_effect_and_may_be_repeated(pair: Pair) {
    for (change, status) in
        [(Change::Stop, NetworkStatus::Stopped), (Change::Resume, NetworkStatus::Active)]
    {
        for _ in 0..2 {
            assert_eq!(pair.client.change(change).await, Ok(()), "{change}");
            assert_eq!((pair.carrier.card(ICCID).status(), pair.status().await), (status, status));
        }
    }
}

async fn a_refused_change_is_not_accepted(pair: Pair) {
    pair.carrier.card(ICCID).set_refuse_changes(true);
    let outcome = pair.client.change(Change::Stop).await;
    assert!(matches!(outcome, Err(Failure::Card(CardFailure::Refused { .. }))), "{outcome:?}");
}

async fn only_an_activation_activates(pair: Pair) {
    pair.carrier.card(ICCID).set_status(NetworkStatus::Inactive);
    assert!(matches!(pair.client.change(Change::Resume).await, Err(Failure::Card(_))));
    assert_eq!(pair.status().await, NetworkStatus::Inactive);
    let activated = (pair.client.change(Change::Activate).await, pair.status().await);
    if pair.client.connector().traits().changes.contains(&Change::Activate) {
        assert_eq!(activated, (Ok(()), NetworkStatus::Active));
    } else {
        assert_eq!(activated, (Err(CardFailure::Unsupported.into()), NetworkStatus::Inactive));
    }
}

async fn an_activation_lifts_no_stop(pair: Pair) {
    pair.carrier.card(ICCID).set_status(NetworkStatus::Stopped);
    assert!(matches!(pair.client.change(Change::Activate).await, Err(Failure::Card(_))));
    assert_eq!(pair.status().await, NetworkStatus::Stopped);
}

async fn trouble_with_the_account_is_not_blamed_on_the_card(pair: Pair) {
    for (fault, expected) in [
        (Fault::Throttled { retry_after: Duration::from_secs(2) }, ["slow down"].as_slice()),
        (Fault::Unavailable, &["unavailable"]),
        (Fault::Disconnect, &["unavailable"]),
        (Fault::WrongPassword, &["credentials", "token expired"]),
    ] {
        pair.carrier.set_fault(fault.clone());
        let changed = pair.client.change(Change::Stop).await.map(|()| Default::default());
        for outcome in [pair.client.read(Fact::Usage).await, changed].map(describe) {
            assert!(expected.iter().any(|it| outcome.starts_with(it)), "{fault:?}: {outcome}");
        }
    }
}

async fn the_check_tells_good_credentials_from_bad(mut pair: Pair) {
    assert_eq!(pair.client.connector().check(&pair.client.call()).await, Ok(()));
    let name = pair.client.account.connector_name;
    let (key, _) = credentials(name).into_iter().find(|(_, value)| *value == SECRET).unwrap();
    pair.client = Client::new(name, &pair.carrier.url(), Utc::now(), &[(key, "planted")]);
    let outcome = match pair.sign_in().await {
        Ok(()) => pair.client.connector().check(&pair.client.call()).await,
        refused => refused,
    };
    assert!(matches!(outcome, Err(Failure::Credentials(_))), "{outcome:?}");
    assert!(!format!("{outcome:?}").contains("planted"), "{outcome:?}");
}

async fn every_request_takes_a_turn_at_the_pacer(pair: Pair) {
    for fact in pair.facts() {
        pair.client.read(fact).await.unwrap();
    }
    for change in [Change::Stop, Change::Stop, Change::Resume] {
        pair.client.change(change).await.unwrap();
    }
    assert_eq!(pair.client.turns() as u64, pair.carrier.record().calls());
}

#[tokio::test]
async fn an_expired_china_mobile_token_is_reported_and_a_new_one_works() {
    let mut pair = Pair::start(MOBILE).await;
    pair.carrier.advance(Duration::from_mins(61));
    assert_eq!(pair.client.read(Fact::Status).await, Err(Failure::TokenExpired));
    pair.advance(Duration::ZERO).await;
    assert_eq!(pair.status().await, NetworkStatus::Active);
}

#[tokio::test]
async fn a_statement_tells_a_closed_cycles_total() {
    for case in [MOBILE, ALIYUN] {
        let mut pair = Pair::start(case).await;
        let month = pair.carrier.now().format("%Y-%m-01").to_string();
        pair.carrier.card(ICCID).set_usage(USED);
        pair.advance(31 * DAY).await;
        let answers = pair.client.statement(&month, &[ICCID.parse().unwrap()]).await.unwrap();
        let reading = answers[0].as_ref().unwrap().usage.unwrap();
        assert_eq!((reading.used_bytes, reading.cycle_start), (USED, month.parse().ok()));
    }
}

#[derive(Clone, Copy)]
struct Case {
    connector: &'static str,
    protocol: Protocol,
    quirks: &'static [Quirk],
    settings: &'static [(&'static str, &'static str)],
}

impl Case {
    const fn new(connector: &'static str, protocol: Protocol) -> Self {
        Self { connector, protocol, quirks: &[], settings: &[] }
    }
}

/// A simulated carrier, and a connector that is signed in to it.
struct Pair {
    carrier: Simulator,
    client: Client,
}

impl Pair {
    async fn start(case: Case) -> Self {
        let carrier = Simulator::start(Settings {
            protocol: case.protocol,
            quirks: case.quirks.to_vec(),
            token: Some(SECRET.into()),
            key: KEY.into(),
            secret: SECRET.into(),
            customer: CUSTOMER.into(),
            cooldown: Some(Duration::ZERO),
            ..Settings::default()
        })
        .await;
        // Whichever day the test runs on, it takes place far from the turn of any cycle.
        while carrier.now().format("%d").to_string() != "10" {
            carrier.advance(DAY);
        }
        let client = Client::new(case.connector, &carrier.url(), Utc::now(), case.settings);
        let mut pair = Self { carrier, client };
        pair.sign_in().await.unwrap();
        pair
    }

    async fn sign_in(&mut self) -> Result<(), Failure> {
        if self.client.connector().traits().signs_in {
            let token = self.client.connector().sign_in(&self.client.call()).await?;
            self.client.token = Some(token.secret);
        }
        Ok(())
    }

    async fn advance(&mut self, by: Duration) {
        self.carrier.advance(by);
        self.sign_in().await.unwrap();
    }

    fn facts(&self) -> Vec<Fact> {
        self.client.connector().traits().reads.iter().map(|(fact, _)| *fact).collect()
    }

    async fn status(&self) -> NetworkStatus {
        self.client.read(Fact::Status).await.unwrap().status.unwrap().network
    }
}
