//! Clients of `/events` that notice a gap: each writer numbers its tasks, and takes them through each step in order.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use fairway_bench::Result;
use fairway_bench::process::until;
use memchr::memmem;

use crate::Figure;
use crate::servers::Addresses;

/// Each of these is raised once for every task.
const FOLLOWED: [&str; 5] = ["task.todo", "task.in_progress", "task.review", "review_wait.resolved", "task.done"];

#[derive(Clone, Copy, Default)]
struct Seen {
    last_task: u32,
    /// A viewer that is told to resync reads the lists again, so the next gap is no loss.
    resynced: bool,
}

#[derive(Default)]
struct Viewer {
    /// By writer, then by event.
    seen: Vec<[Seen; FOLLOWED.len()]>,
    last_event_id: Option<String>,
    /// The dashboard that it is connected to.
    reading: Option<String>,
    events: usize,
    missing: usize,
    repeated: usize,
    resyncs: usize,
}

/// The writer and the number in the first task id, `"W3-17`.
fn task_in(data: &str) -> Option<(usize, u32)> {
    let mut numbers = data.split_once("\"W")?.1.split(|c: char| !c.is_ascii_digit());
    Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
}

impl Viewer {
    fn take(&mut self, frame: &str) {
        let field = |name: &str| frame.splitn(4, '\n').find_map(|line| line.strip_prefix(name));
        if let Some(id) = field("id: ") {
            id.clone_into(self.last_event_id.get_or_insert_default());
        }
        let Some(name) = field("event: ") else { return };
        if name == "resync" {
            self.resyncs += 1;
            return self.seen.iter_mut().flatten().for_each(|seen| seen.resynced = true);
        }
        self.events += 1;
        let kind = FOLLOWED.iter().position(|followed| *followed == name);
        if let Some((kind, (writer, number))) = kind.zip(field("data: ").and_then(task_in)) {
            let seen = &mut self.seen[writer][kind];
            match number.checked_sub(seen.last_task + 1) {
                None => self.repeated += 1,
                Some(skipped) => self.missing += if seen.resynced { 0 } else { skipped as usize },
            }
            *seen = Seen { last_task: number.max(seen.last_task), resynced: false };
        }
    }

    /// The events that are still to come before each writer's last task has had all of them.
    fn outstanding(&self, last_tasks: &[u32]) -> usize {
        let behind = self.seen.iter().zip(last_tasks).flat_map(|(seen, last)| seen.map(|seen| last - seen.last_task));
        behind.sum::<u32>() as usize
    }
}

async fn read_stream(client: &reqwest::Client, address: String, viewer: &Mutex<Viewer>) -> reqwest::Result<()> {
    let lock = || viewer.lock().expect("no holder panics");
    let resumed = lock().last_event_id.clone();
    let request =
        resumed.into_iter().fold(client.get(format!("{address}/events")), |get, id| get.header("last-event-id", id));
    let mut response = request.send().await?.error_for_status()?;
    let (mut unread, ends) = (Vec::new(), memmem::Finder::new("\n\n"));
    while let Some(chunk) = response.chunk().await? {
        unread.extend_from_slice(&chunk);
        let (mut viewer, mut start) = (lock(), 0);
        for end in ends.find_iter(&unread) {
            viewer.take(str::from_utf8(&unread[start..end]).unwrap_or_default());
            start = end + 2;
        }
        unread.drain(..start);
        viewer.reading.get_or_insert_with(|| address.clone());
    }
    Ok(())
}

pub struct Viewers {
    each: Vec<Arc<Mutex<Viewer>>>,
    addresses: Addresses,
}

impl Viewers {
    /// Half on each dashboard. Each comes back with its last event's id, as a browser does.
    pub fn open(
        runtime: &tokio::runtime::Runtime,
        addresses: &Addresses,
        count: usize,
        writers: usize,
    ) -> Result<Self> {
        let client = reqwest::Client::builder().no_proxy().build()?;
        let open = |number: usize| {
            let viewer = Arc::new(Mutex::new(Viewer { seen: vec![Default::default(); writers], ..Viewer::default() }));
            let (client, addresses, reading) = (client.clone(), addresses.clone(), viewer.clone());
            runtime.spawn(async move {
                loop {
                    let address = addresses.read().expect("no holder panics")[number % 2].clone();
                    let _ended_or_cut = read_stream(&client, address, &reading).await;
                    reading.lock().expect("no holder panics").reading = None;
                    tokio::time::sleep(Duration::from_millis(500)).await;
                }
            });
            viewer
        };
        let viewers = Self { each: (0..count).map(open).collect(), addresses: addresses.clone() };
        viewers.wait_until_connected().map(|()| viewers)
    }

    fn total(&self, count: impl Fn(&Viewer) -> usize) -> usize {
        self.each.iter().map(|viewer| count(&viewer.lock().expect("no holder panics"))).sum()
    }

    pub fn wait_until_connected(&self) -> Result<()> {
        let addresses = self.addresses.read().expect("no holder panics").clone();
        let is_away = |viewer: &Viewer| usize::from(!viewer.reading.as_ref().is_some_and(|at| addresses.contains(at)));
        until("the viewers to connect", || Ok((self.total(is_away) == 0).then_some(())))
    }

    pub fn figures(&self, last_tasks: &[u32]) -> [Figure; 4] {
        let outstanding = || self.total(|viewer| viewer.outstanding(last_tasks));
        let _counted_below = until("the last events", || Ok((outstanding() == 0).then_some(())));
        [
            Figure::plain("Events received, by all viewers", self.total(|viewer| viewer.events)),
            Figure::plain("Viewers told to resync", self.total(|viewer| viewer.resyncs)),
            Figure::must_be_zero("Events missing with no resync", self.total(|viewer| viewer.missing) + outstanding()),
            Figure::must_be_zero("Events repeated", self.total(|viewer| viewer.repeated)),
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gap_counts_unless_a_resync_came_before_it() {
        let mut viewer = Viewer { seen: vec![Default::default(); 2], ..Viewer::default() };
        let done = |number: u32| format!("id: a-1\nevent: task.done\ndata: {{\"id\":\"W1-{number}\"}}");
        for frame in [done(1), done(4), done(4), "id: b-1\nevent: resync\ndata: {}".into(), done(9), done(11)] {
            viewer.take(&frame);
        }
        assert_eq!((viewer.missing, viewer.repeated, viewer.resyncs), (3, 1, 1));
    }
}
