//! Chunks are loaded side by side, and yet write in the order of the file.

use tokio_util::sync::CancellationToken;

/// One chunk's right to write. Dropping it passes it on.
pub(super) struct Turn {
    begun: CancellationToken,
    passed: CancellationToken,
}

impl Turn {
    /// Each begins when the one before it has been passed on.
    pub fn in_order() -> impl Iterator<Item = Self> {
        let mut last = CancellationToken::new();
        last.cancel();
        std::iter::repeat_with(move || {
            let begun = std::mem::take(&mut last);
            Self { begun, passed: last.clone() }
        })
    }

    /// Hold no transaction meanwhile, or on SQLite the earlier chunk could never begin its own.
    pub async fn wait(&self) {
        self.begun.cancelled().await;
    }

    pub fn pass_on(&self) {
        self.passed.cancel();
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        self.pass_on();
    }
}
