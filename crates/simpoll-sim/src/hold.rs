//! Keeping calls open until a test lets them go.

use std::{
    collections::{BTreeMap, VecDeque},
    panic::Location,
    sync::Arc,
};

use tokio::sync::oneshot;

use crate::{Kind, shared::Shared};

/// Catches calls from now on. Dropping it releases them all.
#[must_use = "the hold ends when this is dropped"]
pub struct Hold {
    shared: Arc<Shared>,
    id: u64,
}

/// Whether a call is held before or after the carrier has done its work.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    Call,
    Answer,
}

#[derive(Default)]
pub(crate) struct Holds {
    gates: BTreeMap<u64, Gate>,
    next_id: u64,
}

struct Gate {
    stage: Stage,
    kind: Option<Kind>,
    /// Oldest first. A call goes on when its sender is dropped.
    waiting: VecDeque<oneshot::Sender<()>>,
}

impl Hold {
    /// Waits until at least this many calls are held at once. Panics after 90 seconds.
    #[track_caller]
    pub fn wait_for(&self, calls: usize) -> impl Future<Output = ()> {
        self.shared.wait_until(Location::caller(), move || self.count() >= calls)
    }

    /// The calls held now, without those whose client has hung up.
    pub fn count(&self) -> usize {
        self.shared.holds.lock().waiting(self.id).map_or(0, |waiting| waiting.len())
    }

    /// Lets the oldest calls go. New calls are still held.
    pub fn release(&self, calls: usize) {
        if let Some(waiting) = self.shared.holds.lock().waiting(self.id) {
            waiting.drain(..calls.min(waiting.len()));
        }
    }

    /// Lets every call go and holds no more.
    pub fn release_all(&self) {
        self.shared.holds.lock().gates.remove(&self.id);
    }

    pub(crate) fn new(shared: &Arc<Shared>, stage: Stage, kind: Option<Kind>) -> Self {
        let mut holds = shared.holds.lock();
        let id = holds.next_id;
        holds.next_id += 1;
        holds.gates.insert(id, Gate { stage, kind, waiting: VecDeque::new() });
        Self { shared: shared.clone(), id }
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.release_all();
    }
}

impl Holds {
    /// Queues the call at the oldest hold that wants it, if there is one.
    pub fn catch(&mut self, stage: Stage, kind: Kind) -> Option<oneshot::Receiver<()>> {
        let mut gates = self.gates.values_mut();
        let gate = gates.find(|gate| gate.stage == stage && kind.matches(gate.kind))?;
        let (sender, released) = oneshot::channel();
        gate.waiting.push_back(sender);
        Some(released)
    }

    fn waiting(&mut self, id: u64) -> Option<&mut VecDeque<oneshot::Sender<()>>> {
        let waiting = &mut self.gates.get_mut(&id)?.waiting;
        waiting.retain(|call| !call.is_closed());
        Some(waiting)
    }
}
