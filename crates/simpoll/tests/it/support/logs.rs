//! A test's log, as the JSON lines that an operator would see.

use std::{
    cell::RefCell,
    io,
    sync::{Arc, Mutex},
};

use serde_json::Value;
use simpoll_testbed::eventually;
use tracing::subscriber::DefaultGuard;

#[derive(Clone, Default)]
pub struct Logs(Arc<Mutex<Vec<u8>>>);

/// Prints the last lines if it is dropped by a panic.
pub struct ShownOnFailure(pub Logs);

thread_local! {
    static CAPTURE: RefCell<Option<(Logs, DefaultGuard)>> = const { RefCell::new(None) };
}

impl Logs {
    pub fn of_this_test() -> Self {
        CAPTURE.with_borrow(|capture| capture.as_ref().expect("use support::run").0.clone())
    }

    pub fn capture_on_this_thread(&self) {
        let logs = self.clone();
        let format = tracing_subscriber::fmt().json().flatten_event(true);
        let guard =
            tracing::subscriber::set_default(format.with_writer(move || logs.clone()).finish());
        CAPTURE.set(Some((self.clone(), guard)));
    }

    pub fn text(&self) -> String {
        String::from_utf8(self.0.lock().unwrap().clone()).unwrap()
    }

    /// The lines of this level whose message holds `words`.
    pub fn find(&self, level: &str, words: &str) -> Vec<Value> {
        let text = self.text();
        let lines = text.lines().filter(|line| line.contains(words));
        let lines = lines.map(|line| serde_json::from_str::<Value>(line).unwrap());
        lines.filter(|line| line["level"] == level).collect()
    }

    pub async fn wait_for(&self, level: &str, words: &str) -> Value {
        eventually(words, || async { self.find(level, words).into_iter().next() }).await
    }
}

impl io::Write for Logs {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for ShownOnFailure {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let text = self.0.text();
            let lines: Vec<&str> =
                text.lines().filter(|line| !line.contains("simpoll::check")).collect();
            lines[lines.len().saturating_sub(15)..].iter().for_each(|line| eprintln!("{line}"));
        }
    }
}
