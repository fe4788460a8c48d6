//! A card's reasons under holds, exemptions, policies and adopted stops, against the table in
//! `docs/stops.md`. The carrier obeys at once here; `stopping.rs` has one that does not.

use std::{collections::BTreeMap, time::Duration};

use chrono::TimeDelta;
use fastrand::Rng;
use simpoll_core::{NetworkStatus::*, StopReason::*, *};

const TEST_ALLOWANCE: i64 = 20;

#[test]
fn reasons_and_the_carriers_status_follow_the_rules_through_any_life() {
    for seed in 0..400 {
        let mut rng = Rng::with_seed(seed);
        let mut life = Life::begin(&mut rng);
        for step in 0..60 {
            life.live(&mut rng);
            let expected = life.model.reasons(life.now);
            assert_eq!(life.standing.stop_reasons, expected, "seed {seed}, step {step}");
            let status = match life.model.untouchable {
                Some(status) => status,
                None if expected.is_empty() => Active,
                None => Stopped,
            };
            assert_eq!((life.carrier, &life.command), (status, &None), "seed {seed}, step {step}");
        }
    }
}

/// What the rules depend on, kept without any of the product's logic.
#[derive(Default)]
struct Model {
    /// With whether an administrator placed each.
    holds: BTreeMap<StopReason, bool>,
    exempt_until: Option<Time>,
    inherited: bool,
    /// `None` until the card has a package.
    remaining: Option<i64>,
    used_without_package: i64,
    lost_real_name: bool,
    policies_on: bool,
    /// The status of a card that is not ours to change.
    untouchable: Option<NetworkStatus>,
}

impl Model {
    fn reasons(&self, now: Time) -> Vec<StopReason> {
        let unpackaged = self.remaining.is_none();
        let automatic = [
            (Exhausted, self.remaining == Some(0) || (self.inherited && unpackaged)),
            (
                NoPackage,
                self.policies_on && unpackaged && self.used_without_package > TEST_ALLOWANCE,
            ),
            (Unverified, self.policies_on && self.lost_real_name),
        ];
        let applies = |(reason, holds): (_, bool)| {
            (holds && self.exempt_until <= Some(now)).then_some(reason)
        };
        self.holds.keys().copied().chain(automatic.into_iter().filter_map(applies)).collect()
    }
}

struct Life {
    model: Model,
    now: Time,
    carrier: NetworkStatus,
    real_name: RealName,
    status: NetworkStatus,
    standing: Standing,
    command: Option<Command>,
    meter: Meter,
    wallet: Wallet,
}

impl Life {
    fn begin(rng: &mut Rng) -> Self {
        let (timezone, none) = (chrono_tz::UTC, Duration::ZERO);
        let calendar =
            Calendar { timezone, cycle_start_day: 1, rollover_grace: none, usage_refresh: none };
        let carrier = rng.choice([Active, Inactive, Stopped, Stopped]).unwrap();
        let mut life = Self {
            model: Model {
                untouchable: Some(carrier).filter(|it| *it != Active),
                ..Model::default()
            },
            now: "2027-03-02T00:00:00Z".parse().unwrap(),
            carrier,
            real_name: RealName::Unverified,
            status: Unknown,
            standing: Standing::default(),
            command: None,
            meter: Meter::default(),
            wallet: Wallet::new(Vec::new(), calendar),
        };
        if carrier == Stopped {
            let reasons =
                rng.choice([&[][..], &[Exhausted], &[Unpaid], &[Unpaid, Exhausted]]).unwrap();
            life.model.inherited = reasons.contains(&Exhausted);
            life.model.holds.extend(reasons.contains(&Unpaid).then_some((Unpaid, true)));
            life.model.untouchable = reasons.is_empty().then_some(Stopped);
            let hold = life.hold(Manual, true);
            life.transact(|_, switch| switch.adopt(reasons, &hold));
        }
        life.use_data(0);
        life
    }

    fn live(&mut self, rng: &mut Rng) {
        self.now += TimeDelta::minutes(rng.i64(1..300));
        self.settle();
        let (now, reason, admin) =
            (self.now, rng.choice([Manual, Fraud, Unpaid]).unwrap(), rng.bool());
        match rng.u8(..12) {
            0 => {
                let hold = self.hold(reason, admin);
                *self.model.holds.entry(reason).or_default() |= admin;
                self.transact(|_, switch| switch.place_hold(hold));
            }
            1..=3 => {
                let locked =
                    self.model.holds.get(&reason) == Some(&true) && reason != Manual && !admin;
                self.model.holds.retain(|held, _| locked || *held != reason);
                let outcome = self.transact(|_, switch| switch.lift_hold(reason, admin));
                assert_eq!(outcome == Err(Refusal::AdministratorsHold), locked);
            }
            4 => {
                let until = rng.bool().then(|| now + TimeDelta::hours(rng.i64(1..20)));
                self.model.exempt_until = until;
                self.transact(|_, switch| switch.exempt(until));
            }
            5 => self.model.policies_on ^= true,
            6 => {
                self.model.lost_real_name = self.real_name == RealName::Verified;
                let status = if self.model.lost_real_name {
                    RealName::Unverified
                } else {
                    RealName::Verified
                };
                self.real_name = status;
                self.transact(|_, switch| switch.real_name_changed(status));
            }
            7 if rng.bool() => {
                *self.model.remaining.get_or_insert(0) += 30;
                let id = PackageId(self.wallet.packages.len() as i64);
                let terms = Terms { allowance_bytes: 30, ..Terms::default() };
                self.wallet.add(Package::new(id, Owner::Card(CardId(1)), &terms, now), now);
                self.use_data(0);
            }
            8 if self.carrier == Inactive => {
                let allowed = self.model.reasons(now).is_empty();
                assert_eq!(self.transact(|_, switch| switch.activate()).is_ok(), allowed);
                self.model.untouchable.take_if(|_| allowed);
            }
            _ => self.use_data(rng.i64(0..15)),
        }
        self.settle();
    }

    fn use_data(&mut self, bytes: i64) {
        match &mut self.model.remaining {
            Some(remaining) => *remaining = (*remaining - bytes).max(0),
            None => self.model.used_without_package += bytes,
        }
        let (used_bytes, now) = (self.meter.cycle_used_bytes + bytes, self.now);
        self.transact(|ledger, _| {
            ledger.read(Reading { used_bytes, cycle_start: None, as_of: None }, now)
        });
    }

    /// Takes every step that the command has.
    fn settle(&mut self) {
        self.transact(|_, _| ());
        while let Some(step) = self.transact(|_, switch| switch.begin_step()) {
            let (status, now) = (self.carrier, self.now);
            let Step::Send(dispatch) = step else {
                self.transact(|_, switch| {
                    switch.read_status(status, now);
                    switch.end_read_back(now);
                });
                continue;
            };
            self.carrier = match (dispatch.change, status) {
                (Change::Stop, Active) => Stopped,
                (Change::Resume, Stopped) | (Change::Activate, Inactive) => Active,
                needless => panic!("{needless:?}"),
            };
            self.transact(|_, switch| switch.end_send(&dispatch, SendOutcome::Accepted));
        }
    }

    fn hold(&self, reason: StopReason, by_admin: bool) -> Hold {
        Hold { reason, note: String::new(), by: String::new(), by_admin, at: self.now }
    }

    fn transact<T>(&mut self, change: impl FnOnce(&mut Ledger, &mut Switch) -> T) -> T {
        let (now, on) = (self.now, self.model.policies_on);
        let test_allowance_bytes = on.then_some(TEST_ALLOWANCE);
        let mut ledger = Ledger { meter: &mut self.meter, own: &mut self.wallet, pool: None, now };
        let mut switch = Switch {
            card: CardId(1),
            status: &mut self.status,
            standing: &mut self.standing,
            command: &mut self.command,
            rules: StopRules { test_allowance_bytes, stop_unverified: on, ..StopRules::default() },
            now,
            log: &mut Vec::new(),
            wants_status: &mut false,
        };
        let result = change(&mut ledger, &mut switch);
        switch.judge(&ledger, self.real_name, Urgency::Prompt);
        switch.release();
        result
    }
}
