//! The worked examples of `docs/accounting.md`, and the edges around them.

use std::time::Duration;

use simpoll_core::*;

use crate::books::{Books, POOL, card};

const UTC: Calendar = Calendar {
    timezone: chrono_tz::UTC,
    cycle_start_day: 1,
    rollover_grace: Duration::from_secs(24 * 3600),
    usage_refresh: Duration::ZERO,
};

/// Takes `"03-10 08:00"`, in 2027.
fn time(text: &str) -> Time {
    format!("2027-{}:00Z", text.replace(' ', "T")).parse().unwrap()
}

fn books() -> Books {
    Books::new(UTC, time("03-10 00:00"), 2)
}

fn once(allowance_bytes: i64) -> Terms {
    Terms { allowance_bytes, ..Terms::default() }
}

fn monthly(allowance_bytes: i64) -> Terms {
    Terms { period: Period::Cycle, ..once(allowance_bytes) }
}

/// All of these concern the first card.
impl Books {
    fn at(&mut self, text: &str) -> &mut Self {
        self.now = time(text);
        self.settle();
        self
    }

    fn buys(&mut self, terms: Terms) -> PackageId {
        self.sell(card(0), &terms).unwrap()
    }

    /// Answers with the booked total.
    fn reads(&mut self, used_bytes: i64) -> i64 {
        self.read(0, Reading { used_bytes, cycle_start: None, as_of: None }, self.now);
        self.cards[0].meter.cycle_used_bytes
    }

    fn reads_of_cycle(&mut self, used_bytes: i64, cycle: &str) -> i64 {
        let reading = Reading { used_bytes, cycle_start: cycle.parse().ok(), as_of: None };
        self.read(0, reading, self.now);
        self.cards[0].meter.cycle_used_bytes
    }

    fn used(&self, id: PackageId) -> (i64, i64) {
        (self.package(id).used_bytes, self.package(id).overage_bytes)
    }

    fn cover(&mut self) -> Cover {
        self.ledger(0).cover()
    }
}

#[test]
fn a_drop_is_believed_only_when_a_later_reading_confirms_it() {
    let mut books = books();
    let package = books.buys(monthly(500));
    assert_eq!(books.at("03-10 08:00").reads(100), 100);
    assert_eq!(books.at("03-10 09:00").reads(0), 100);
    assert_eq!(books.at("03-10 10:00").reads(0), 100);
    assert_eq!(books.at("03-10 11:00").reads(900), 900);
    assert_eq!((books.used(package), books.cover()), ((500, 400), Cover::Exhausted(package)));
    assert_eq!(books.at("03-11 08:00").reads(130), 900);
    assert_eq!(books.at("03-11 09:00").reads(140), 140);
    assert_eq!((books.used(package), books.cover()), ((140, 0), Cover::Covered));
    assert_eq!(books.history(0).into_values().collect::<Vec<_>>(), [140]);
}

#[test]
fn a_stale_figure_does_not_confirm_itself() {
    let lagging = Calendar { usage_refresh: Duration::from_secs(900), ..UTC };
    let mut books = Books::new(lagging, time("03-10 00:00"), 1);
    books.reads(500);
    assert_eq!(books.at("03-10 01:00").reads(20), 500);
    assert_eq!(books.at("03-10 01:10").reads(20), 500);
    assert_eq!(books.at("03-10 01:16").reads(20), 20);
    // A figure that is fresher than we assume must not empty the cycle that has just ended.
    books.at("03-31 23:40").reads(800);
    books.at("03-31 23:50").reads(3);
    assert_eq!(books.at("04-01 00:14").reads(4), 800);
}

#[test]
fn a_late_rollover_does_not_charge_last_cycle_twice() {
    let mut books = books();
    let package = books.buys(monthly(1000));
    books.at("03-31 23:00").reads(950);
    assert_eq!(books.at("04-01 01:00").reads(960), 950);
    assert_eq!(books.used(package), (0, 0));
    assert_eq!(books.at("04-01 06:00").reads(15), 15);
    assert_eq!(books.at("04-01 07:00").reads(960), 15);
    assert_eq!(books.used(package), (15, 0));
}

#[test]
fn a_cycle_that_the_carrier_names_stands() {
    let mut books = books();
    let package = books.buys(monthly(1000));
    books.reads(100);
    assert_eq!(books.at("03-11 00:00").reads_of_cycle(120, "2027-02-27"), 120);
    assert_eq!(books.at("03-12 00:00").reads(130), 130);
    assert_eq!(books.at("03-13 00:00").reads_of_cycle(5, "2030-01-01"), 130);
    assert_eq!(books.used(package), (130, 0));
    assert_eq!(books.at("03-27 01:00").reads_of_cycle(200, "2027-03-27"), 200);
    assert_eq!(books.at("03-27 02:00").reads_of_cycle(900, "2027-02-27"), 200);
}

#[test]
fn changing_the_accounts_cycle_day_books_nothing_twice() {
    for day in [5, 27] {
        let mut books = books();
        let package = books.buys(monthly(1000));
        books.reads(100);
        books.cards[0].wallet.calendar.cycle_start_day = day;
        assert_eq!(books.at("03-11 00:00").reads(110), 110);
        assert_eq!(books.used(package), (110, 0));
    }
}

#[test]
fn a_top_up_pays_for_nothing_earlier_even_after_an_outage_that_spans_a_rollover() {
    let mut books = books();
    let first = books.buys(once(100));
    books.reads(0);
    books.at("03-30 12:00").reads(90);
    let top_up = books.at("04-02 12:00").buys(once(500));
    assert_eq!(books.ledger(0).reading_due(), Some(time("04-02 12:00")));
    books.at("04-03 12:00").reads(70);
    assert_eq!((books.used(first), books.used(top_up)), ((100, 60), (0, 0)));
    assert_eq!(books.ledger(0).reading_due(), None);
    books.at("04-03 13:00").reads(75);
    assert_eq!(books.used(top_up), (5, 0));
}

#[test]
fn usage_drains_the_package_that_ends_first() {
    let mut books = books();
    let year = books.buys(Terms { valid_days: Some(365), ..once(1000) });
    let month = books.buys(monthly(100));
    let week = books.buys(Terms { valid_days: Some(7), ..once(50) });
    books.reads(0);
    books.at("03-11 00:00").reads(170);
    assert_eq!([week, month, year].map(|id| books.used(id).0), [50, 100, 20]);
}

#[test]
fn a_new_cycle_package_takes_earlier_usage_but_no_overage() {
    let mut books = books();
    books.reads(300);
    let first = books.at("03-11 00:00").buys(monthly(400));
    assert_eq!(books.used(first), (300, 0));
    books.at("03-11 00:01").reads(300);
    books.at("03-12 00:00").reads(450);
    let second = books.at("03-13 00:00").buys(monthly(400));
    books.at("03-13 00:01").reads(460);
    assert_eq!((books.used(first), books.used(second)), ((400, 60), (0, 0)));
}

#[test]
fn deleting_a_mistake_moves_its_usage_and_voiding_does_not() {
    let mut books = books();
    let mistake = books.buys(monthly(10));
    books.at("03-11 00:00").reads(300);
    let now = books.now;
    books.wallet(card(0)).remove(mistake, now);
    assert_eq!(books.at("03-11 01:00").cover(), Cover::Never);
    let meant = books.buys(monthly(1000));
    assert_eq!(books.used(meant), (300, 0));
    let now = books.at("03-11 02:00").now;
    books.wallet(card(0)).void(meant, now);
    assert_eq!(books.cover(), Cover::Expired(meant));
    let next = books.buys(monthly(1000));
    assert_eq!(books.used(next), (0, 0));
}

#[test]
fn an_opening_balance_is_not_counted_again() {
    for terms in [once(12_000), monthly(12_000)] {
        let mut books = books();
        books.reads(400);
        let starts_at = Some(time("01-01 00:00"));
        let terms = Terms { opening_used_bytes: Some(11_000), starts_at, ..terms };
        let package = books.at("03-11 00:00").buys(terms);
        books.at("03-11 01:00").reads(900);
        assert_eq!(books.ledger(0).remaining_bytes(), 1000);
        books.at("03-11 02:00").reads(950);
        assert_eq!(books.used(package), (11_050, 0));
    }
}

#[test]
fn a_renewal_bought_early_loses_no_day_and_no_byte() {
    let mut books = books();
    let first = books.buys(Terms { valid_days: Some(30), ..once(100) });
    let renewal =
        |earlier| Terms { starts_after: Some(earlier), valid_days: Some(30), ..once(100) };
    let second = books.buys(renewal(first));
    let third = books.buys(renewal(second));
    books.reads(0);
    books.at("03-20 00:00").reads(130);
    assert_eq!((books.used(first), books.used(second)), ((100, 0), (30, 0)));
    books.at("04-25 00:00");
    assert_eq!(books.package(third).starts_at, Some(time("04-19 00:00")));
}

#[test]
fn each_threshold_is_announced_once_a_period() {
    let mut books = books();
    books.buys(monthly(100));
    for (at, total) in [("03-11", 85), ("03-12", 50), ("03-13", 55), ("03-14", 120), ("04-05", 90)]
    {
        books.at(&format!("{at} 00:00")).reads(total);
    }
    let percent = |happening: &Happening| match happening {
        Happening::ThresholdCrossed { percent, .. } => Some(*percent),
        _ => None,
    };
    let announced: Vec<_> = books.cards[0].wallet.log.iter().filter_map(percent).collect();
    assert_eq!(announced, [80, 100, 80]);
}

#[test]
fn a_pool_pays_for_nothing_from_before_a_card_joined() {
    let mut books = books();
    let shared = books.sell(POOL, &once(1000)).unwrap();
    books.at("03-11 00:00").reads(10);
    books.at("03-12 00:00").set_pooled(0, true);
    books.at("03-12 00:01").reads(500);
    books.at("03-13 00:00").reads(520);
    assert_eq!(books.used(shared), (20, 0));
}

#[test]
fn a_moved_card_starts_a_new_baseline_and_follows_its_new_cycle() {
    let mut books = books();
    let package = books.buys(monthly(1000));
    books.reads(100);
    let now = books.at("03-11 00:00").now;
    books.cards[0].meter.restart();
    books.wallet(card(0)).change_calendar(Calendar { cycle_start_day: 27, ..UTC }, now);
    books.at("03-11 01:00").reads(7000);
    books.at("03-11 02:00").reads(7010);
    assert_eq!(books.used(package), (110, 0));
    assert_eq!(books.package(package).next_change_at, Some(time("03-27 00:00")));
}

#[test]
fn absurd_readings_and_terms_are_refused() {
    let mut books = books();
    assert_eq!(books.reads(i64::MAX), 0);
    assert_eq!(books.reads_of_cycle(5, "+262142-12-31"), 0);
    for terms in [
        once(0),
        once(i64::MAX),
        Terms { expires_at: Some(time("03-01 00:00")), ..once(1) },
        Terms { starts_at: Some(Time::MAX_UTC), ..once(1) },
        Terms { starts_after: Some(PackageId(999)), ..once(1) },
        Terms { cycle_day: Some(32), ..monthly(1) },
        Terms { valid_days: Some(1), valid_cycles: Some(1), ..once(1) },
    ] {
        assert!(books.sell(card(0), &terms).is_err(), "{terms:?}");
    }
}
