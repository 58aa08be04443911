//! Shows how far a long job has come, on a terminal only.

use std::time::Duration;

use fairway_append::Progress;
use indicatif::{ProgressBar, ProgressStyle};

/// A spinner turns until the job knows its length.
pub fn with_progress<T>(unit: &'static str, job: impl FnOnce(Progress<'_>) -> T) -> T {
    let style = |template| ProgressStyle::with_template(template).expect("a valid template");
    let bar = ProgressBar::no_length().with_style(style("{spinner} reading {msg}")).with_message(unit);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(100));
    }
    let outcome = job(&mut |done, total| {
        if done % 512 == 1 {
            if bar.length().is_none() {
                bar.reset_eta();
                bar.set_style(style("{wide_bar} {human_pos} of {human_len} {msg}, {eta} left"));
            }
            bar.update(|state| {
                state.set_len(total.unsigned_abs());
                state.set_pos(done.unsigned_abs());
            });
        }
    });
    bar.finish_and_clear();
    outcome
}
