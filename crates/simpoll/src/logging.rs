//! Logs: JSON lines, or readable text on a terminal.

use std::{
    io::{self, BufWriter, IsTerminal, Write, stderr},
    sync::Arc,
    thread,
    time::Duration,
};

use parking_lot::Mutex;
use tracing_subscriber::{EnvFilter, filter::LevelFilter};

/// A system call for each line would slow a busy server down.
const FLUSH_EVERY: Duration = Duration::from_millis(50);

/// Writes out the last lines when dropped.
#[must_use]
pub struct Log(Arc<Buffer>);

struct Buffer(Mutex<BufWriter<Box<dyn Write + Send>>>);

pub fn to_stderr() -> Option<Log> {
    if stderr().is_terminal() {
        tracing_subscriber::fmt().with_env_filter(filter()).with_writer(stderr).init();
        return None;
    }
    Some(as_json(stderr()))
}

pub fn as_json(output: impl Write + Send + 'static) -> Log {
    let buffer = Arc::new(Buffer(Mutex::new(BufWriter::with_capacity(64 << 10, Box::new(output)))));
    let format = tracing_subscriber::fmt().json().flatten_event(true).log_internal_errors(false);
    format.with_env_filter(filter()).with_writer(buffer.clone()).init();
    let waiting = buffer.clone();
    thread::spawn(move || {
        loop {
            thread::sleep(FLUSH_EVERY);
            // There is nowhere left to report a log that cannot be written.
            let _ = waiting.0.lock().flush();
        }
    });
    Log(buffer)
}

fn filter() -> EnvFilter {
    EnvFilter::builder().with_default_directive(LevelFilter::INFO.into()).from_env_lossy()
}

impl Write for &Buffer {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        self.0.lock().write(line)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.lock().flush()
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        let _ = self.0.0.lock().flush();
    }
}
