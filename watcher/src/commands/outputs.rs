//! Which type each command prints with `--json`, for the reference.

use fairway_model::outputs::{Outputs, prints};

use super::notify::{NotifierRow, NotifyDryRun, NotifySend, NotifyTest};
use super::phone::PhoneSetUp;
use super::report::Row;
use super::wake::Tick;
use super::{Context, Exit};
use crate::advisory::Consultation;

pub fn print(context: &Context) -> Exit {
    let outputs = Outputs::of(&[
        prints::<Vec<Row>>("`review-waits wake`, `wait wake`"),
        prints::<Row>("`watch` (one on each line)"),
        prints::<Tick>("`coordinator tick --wakes`"),
        prints::<Vec<NotifierRow>>("`notify notifiers`"),
        prints::<NotifyDryRun>("`notify dry-run`"),
        prints::<NotifySend>("`notify send`"),
        prints::<NotifyTest>("`notify test`"),
        prints::<PhoneSetUp>("`notify phone`"),
        prints::<Consultation>("`advisory ask`"),
    ]);
    context.report(true, &outputs, || "pass --json".into())
}
