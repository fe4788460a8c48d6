//! The way of one call: admit, count, hold, delay, then fail or answer.

use std::time::{Duration, Instant};

use simpoll_core::Iccid;

use crate::{
    Fault, Kind,
    call::{Call, Work},
    hold::Stage,
    model::Plan,
    protocol::{Request, Trouble},
    reply::Reply,
    shared::Shared,
};

/// Tokio's timer rounds up twice, each time to a whole millisecond.
const TIMER_SLACK: Duration = Duration::from_millis(2);
const RUBBISH: &[u8] = b"\x00\xff\xfe}{ not an answer <<";

/// Returns `None` if the connection is to be closed without an answer.
pub(crate) async fn serve(shared: &Shared, request: &Request) -> Option<Reply> {
    let (call, plan, refusal) = admit(shared, request);
    let mut flight = Flight { shared, kind: call.kind, cards_answered: 0 };
    shared.activity.notify_waiters();

    flight.pass(Stage::Call).await;
    if !plan.latency.is_zero() {
        delay(plan.latency).await;
    }
    let mut cards_answered = 0;
    let reply = match (plan.fault, refusal) {
        (Some(fault), _) => fail(shared, request, fault).await?,
        (None, Some(refusal)) => refusal,
        (None, None) => {
            cards_answered = call.cards.len();
            answer(shared, call, &plan.spoiled)
        }
    };
    flight.pass(Stage::Answer).await;
    flight.cards_answered = cards_answered;
    Some(reply)
}

/// A call in flight. The server drops it when the client hangs up, which ends the call's count.
struct Flight<'a> {
    shared: &'a Shared,
    kind: Kind,
    cards_answered: usize,
}

impl Flight<'_> {
    async fn pass(&self, stage: Stage) {
        let held = self.shared.holds.lock().catch(stage, self.kind);
        if let Some(released) = held {
            self.shared.activity.notify_waiters();
            released.await.ok();
        }
    }
}

impl Drop for Flight<'_> {
    fn drop(&mut self) {
        self.shared.recorder.lock().left(self.kind, self.cards_answered);
        self.shared.activity.notify_waiters();
    }
}

/// Reads the request, decides its fate and records its arrival.
fn admit(shared: &Shared, request: &Request) -> (Call, Plan, Option<Reply>) {
    let in_flight = shared.recorder.lock().record.in_flight();
    let mut carrier = shared.carrier.lock();
    let refusal = shared.dialect.authenticate(request, &carrier).err();
    let call = shared.dialect.understand(request, &carrier);
    let call = call.unwrap_or_else(|reply| Call::other(Kind::Other, |_| reply));
    let plan = carrier.plan(call.kind, &call.cards, in_flight);
    let (now, record_cards) = (carrier.now(), carrier.settings().record_cards);
    drop(carrier);

    let mut recorder = shared.recorder.lock();
    recorder.arrived(call.kind, now, plan.over_limit);
    if record_cards {
        recorder.note_cards(&call, now);
    }
    (call, plan, refusal)
}

/// A thread sleeps the last stretch, because the timer's slack would skew a benchmark by 2%.
async fn delay(latency: Duration) {
    let start = Instant::now();
    if latency > TIMER_SLACK {
        tokio::time::sleep(latency - TIMER_SLACK).await;
    }
    let sleep_the_rest = move || std::thread::sleep(latency.saturating_sub(start.elapsed()));
    tokio::task::spawn_blocking(sleep_the_rest).await.ok();
}

async fn fail(shared: &Shared, request: &Request, fault: Fault) -> Option<Reply> {
    let trouble = match fault {
        Fault::Hang => return std::future::pending().await,
        Fault::Disconnect => return None,
        Fault::Http { status, body } => return Some(Reply::new(status, "application/json", body)),
        Fault::Unavailable => return Some(Reply::text(503, "Service Unavailable")),
        Fault::Rubbish => return Some(Reply::new(200, "application/json", RUBBISH)),
        Fault::EmptyField | Fault::MissingField => unreachable!("the plan lists these by card"),
        Fault::Throttled { retry_after } => Trouble::Throttled(retry_after),
        Fault::WrongPassword => Trouble::BadCredentials,
        Fault::InternalError => Trouble::Internal,
    };
    Some(shared.dialect.refuse(trouble, request, shared.carrier.lock().settings()))
}

fn answer(shared: &Shared, call: Call, spoiled: &[(Iccid, Fault)]) -> Reply {
    let mut carrier = shared.carrier.lock();
    match call.work {
        Work::Query(wording) => {
            let look_up = |iccid: Iccid| {
                let fault = spoiled.iter().find(|(card, _)| *card == iccid);
                carrier.look_up(iccid, call.kind, fault.map(|(_, fault)| fault.clone()))
            };
            let found = call.cards.into_iter().map(look_up).collect();
            wording(&mut carrier, found)
        }
        Work::Change { change, idempotency_key, wording } => {
            let entry = carrier.change(&call.cards[0], change, idempotency_key);
            let reply = wording(&mut carrier, entry.outcome);
            drop(carrier);
            shared.recorder.lock().changed(entry);
            shared.activity.notify_waiters();
            reply
        }
        Work::Other(wording) => wording(&mut carrier, ()),
    }
}
