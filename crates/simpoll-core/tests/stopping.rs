//! Stops and resumes against a carrier that is slow, forgetful and unreliable, with workers that
//! overlap and die. Each run comes from a seed.

use std::{collections::HashSet, time::Duration};

use chrono::TimeDelta;
use fastrand::Rng;
use simpoll_core::{NetworkStatus::*, *};

const COOLDOWN: Duration = Duration::from_secs(180);
const DAY: i64 = 86_400;

#[test]
fn whatever_goes_wrong_the_card_ends_up_as_it_is_meant_to_be() {
    for seed in 0..300 {
        let mut world = World::new(seed, Active, Enforcement::Enforce);
        world.run_with_trouble();
        let meant = if world.held || world.out_of_data { Stopped } else { Active };
        assert_eq!((world.carrier, world.status), (meant, meant), "seed {seed}");
        assert_eq!(world.standing.is_our_stop(), meant == Stopped, "seed {seed}");
    }
}

#[test]
fn a_card_that_somebody_else_stopped_or_nobody_activated_is_never_resumed() {
    for (seed, status) in (0..40).zip([Stopped, Inactive, Cancelled].into_iter().cycle()) {
        let mut world = World::new(seed, status, Enforcement::Enforce);
        world.status = status;
        world.run_with_trouble();
        assert_eq!((world.carrier, world.calls), (status, 0), "seed {seed}");
    }
}

#[test]
fn an_observed_card_gets_no_command() {
    for seed in 0..40 {
        let mut world = World::new(seed, Active, Enforcement::Observe);
        world.run_with_trouble();
        let would_stop = world.command.map(|command| (command.change, command.state));
        let meant =
            (world.held || world.out_of_data).then_some((Change::Stop, CommandState::Observed));
        assert_eq!((world.calls, would_stop), (0, meant), "seed {seed}");
    }
}

#[test]
fn a_stop_whose_call_was_lost_is_reversed_when_it_lands_days_after_the_top_up() {
    let mut world = World::calm();
    world.toggle_allowance();
    assert!(matches!(world.transact(|switch| switch.begin_step()), Some(Step::Send(_))));
    world.toggle_allowance();
    world.pass(5 * DAY);
    assert_eq!(world.calls, 0);
    world.carrier = Stopped;
    world.pass(DAY);
    assert_eq!((world.carrier, world.calls, world.command), (Active, 1, None));
}

#[test]
fn a_status_that_overlapped_with_the_confirmation_does_not_disown_the_stop() {
    let mut world = World::calm();
    world.toggle_allowance();
    let asked_at = world.now;
    world.pass(60);
    world.arrive(Later::Status { status: Active, asked_at, read_back: false });
    assert_eq!((world.status, world.standing.is_our_stop()), (Stopped, true));
}

struct World {
    rng: Rng,
    now: Time,
    rules: StopRules,
    troubled: bool,
    held: bool,
    out_of_data: bool,
    status: NetworkStatus,
    standing: Standing,
    command: Option<Command>,
    wallet: Wallet,
    carrier: NetworkStatus,
    calls: u32,
    last_call: Option<Time>,
    keys_done: HashSet<String>,
    pending: Vec<(Time, Later)>,
}

/// What is on its way to the carrier, or back from it.
enum Later {
    Lands(Change),
    Answer(Dispatch, SendOutcome),
    Status { status: NetworkStatus, asked_at: Time, read_back: bool },
}

impl World {
    fn new(seed: u64, carrier: NetworkStatus, enforcement: Enforcement) -> Self {
        let (confirm_every, none) = (Duration::from_secs(30), Duration::ZERO);
        let timezone = chrono_tz::UTC;
        let calendar =
            Calendar { timezone, cycle_start_day: 1, rollover_grace: none, usage_refresh: none };
        let now = Time::from_timestamp(1_800_000_000, 0).unwrap();
        let terms = Terms { allowance_bytes: 1, ..Terms::default() };
        let package = Package::new(PackageId(1), Owner::Card(CardId(1)), &terms, now);
        Self {
            rng: Rng::with_seed(seed),
            now,
            rules: StopRules {
                enforcement,
                confirm_every,
                change_cooldown: COOLDOWN,
                ..Default::default()
            },
            troubled: true,
            held: false,
            out_of_data: false,
            status: Unknown,
            standing: Standing::default(),
            command: None,
            wallet: Wallet::new(vec![package], calendar),
            carrier,
            calls: 0,
            last_call: None,
            keys_done: HashSet::new(),
            pending: Vec::new(),
        }
    }

    fn calm() -> Self {
        Self { troubled: false, status: Active, ..Self::new(0, Active, Enforcement::Enforce) }
    }

    /// An hour or two of trouble, and then three calm days with their daily status reads.
    fn run_with_trouble(&mut self) {
        for _ in 0..200 {
            match self.rng.u8(..25) {
                0 | 1 => self.toggle_allowance(),
                2 => self.toggle_hold(),
                3 => self.ask_status(false),
                4 if self.carrier == Stopped && self.standing.is_our_stop() => {
                    self.carrier = Active
                }
                _ => {}
            }
            let seconds = self.rng.i64(0..60);
            self.pass(seconds);
        }
        self.troubled = false;
        for _ in 0..3 {
            self.ask_status(false);
            self.pass(DAY);
        }
    }

    fn toggle_allowance(&mut self) {
        self.out_of_data ^= true;
        let bytes = if self.out_of_data { 1 } else { -1 };
        self.wallet.adjust(PackageId(1), bytes, self.now).unwrap();
        self.transact(|_| ());
    }

    fn toggle_hold(&mut self) {
        self.held ^= true;
        let (reason, at) = (StopReason::Manual, self.now);
        let hold = Hold { reason, note: String::new(), by: String::new(), by_admin: false, at };
        match self.held {
            true => self.transact(|switch| switch.place_hold(hold)),
            false => self.transact(|switch| switch.lift_hold(reason, false).unwrap()),
        }
    }

    fn pass(&mut self, seconds: i64) {
        let end = self.now + TimeDelta::seconds(seconds);
        loop {
            self.pending.sort_by_key(|(at, _)| std::cmp::Reverse(*at));
            let reading_back =
                |(_, later): &(_, Later)| matches!(later, Later::Status { read_back: true, .. });
            let due = self.command.as_ref().and_then(|command| command.due_at);
            let due = due.filter(|_| !self.pending.iter().any(reading_back));
            let arrival = self.pending.last().map(|(at, _)| *at);
            let Some(next) = due.into_iter().chain(arrival).min().filter(|next| *next <= end)
            else {
                break;
            };
            self.now = next.max(self.now);
            match self.pending.pop_if(|_| Some(next) == arrival) {
                Some((_, later)) => self.arrive(later),
                None => self.step(),
            }
        }
        self.now = end;
    }

    fn step(&mut self) {
        match self.transact(|switch| switch.begin_step()) {
            Some(Step::Send(dispatch)) => self.send(dispatch),
            Some(Step::ReadBack) => self.ask_status(true),
            None => {}
        }
    }

    fn send(&mut self, dispatch: Dispatch) {
        let meant = if self.held || self.out_of_data { Change::Stop } else { Change::Resume };
        assert_eq!(dispatch.change, meant);
        let error = || "error".to_owned();
        let (lands, outcome) = match if self.troubled { self.rng.u8(..12) } else { u8::MAX } {
            // With no outcome the worker has died, before its call or after it.
            0 => (false, None),
            1 => (true, None),
            2 => (false, Some(SendOutcome::Failed(error()))),
            3 => (true, Some(SendOutcome::Failed(error()))),
            4 => (false, Some(SendOutcome::Declined(error()))),
            5 => (false, Some(SendOutcome::NotSent)),
            6 => (false, Some(SendOutcome::Accepted)),
            _ => (true, Some(SendOutcome::Accepted)),
        };
        if outcome != Some(SendOutcome::NotSent) {
            self.calls += 1;
            assert!(
                self.last_call.replace(self.now).is_none_or(|last| self.now >= last + COOLDOWN)
            );
        }
        if lands && self.keys_done.insert(dispatch.idempotency_key.clone()) {
            let longest = self.rng.choice([1, 60, 3000]).unwrap();
            self.later(longest, Later::Lands(dispatch.change));
        }
        if let Some(outcome) = outcome {
            self.later(40, Later::Answer(dispatch, outcome));
        }
    }

    fn ask_status(&mut self, read_back: bool) {
        self.later(40, Later::Status { status: self.carrier, asked_at: self.now, read_back });
    }

    fn later(&mut self, longest: i64, later: Later) {
        let seconds = if self.troubled { self.rng.i64(1..=longest) } else { 1 };
        self.pending.push((self.now + TimeDelta::seconds(seconds), later));
    }

    fn arrive(&mut self, later: Later) {
        match later {
            Later::Lands(change) => {
                self.carrier = if change == Change::Stop { Stopped } else { Active }
            }
            Later::Answer(dispatch, outcome) => {
                let before = self.status;
                self.transact(|switch| switch.end_send(&dispatch, outcome));
                assert_eq!(self.status, before, "accepted is not done");
            }
            Later::Status { status, asked_at, read_back } => {
                self.transact(|switch| switch.read_status(status, asked_at));
                if read_back {
                    self.transact(|switch| switch.end_read_back(asked_at));
                }
            }
        }
    }

    /// One transaction, with a brake that never holds.
    fn transact<T>(&mut self, change: impl FnOnce(&mut Switch) -> T) -> T {
        let (now, meter) = (self.now, &mut Meter::default());
        let mut ledger = Ledger { meter, own: &mut self.wallet, pool: None, now };
        ledger.settle();
        let mut switch = Switch {
            card: CardId(1),
            status: &mut self.status,
            standing: &mut self.standing,
            command: &mut self.command,
            rules: self.rules,
            now,
            log: &mut Vec::new(),
            wants_status: &mut false,
        };
        let result = change(&mut switch);
        switch.judge(&ledger, RealName::Verified, Urgency::Prompt);
        switch.release();
        result
    }
}
