//! Progress bars.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// It shows on a terminal only, and goes away when dropped.
pub fn bar(length: u64, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the template is ours");
    ProgressBar::new(length).with_style(style).with_finish(ProgressFinish::AndClear)
}
