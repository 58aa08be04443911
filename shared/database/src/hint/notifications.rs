//! Hints on Postgres: `LISTEN` on a connection of our own, and behind a pooler, a timer.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use sqlx::postgres::{PgListener, PgPoolOptions};
use sqlx::{Row, raw_sql};
use tokio::task::AbortHandle;
use tokio::time::{sleep, timeout};

use super::{Hints, PollNow};
use crate::Server;
use crate::connection::{network, within};
use crate::location::APPLICATION;

pub(super) const CHANNEL: &str = "fairway";

const POLL_BEHIND_A_POOLER: Duration = Duration::from_millis(250);

/// A cut cable, or a firewall that forgets an idle connection, closes no socket.
const PING_AFTER: Duration = Duration::from_secs(50);
const ANSWER_WAIT: Option<Duration> = Some(Duration::from_secs(10));

/// The name that the backend was started with. A pooler starts its backends itself, and sets a client's name later.
const STARTED_AS: &str = "SELECT reset_val FROM pg_settings WHERE name = 'application_name'";

pub(super) struct Notifications {
    task: AbortHandle,
    listening: Arc<AtomicBool>,
}

impl Notifications {
    pub fn start(server: &Server, poll_now: PollNow) -> Self {
        let (server, listening) = (server.clone(), Arc::new(AtomicBool::new(false)));
        let is_listening = listening.clone();
        let task = network().spawn(async move {
            while listen(&server, &poll_now, &is_listening).await.is_err() {
                is_listening.store(false, Ordering::Relaxed);
                sleep(Hints::POLL).await;
            }
            loop {
                poll_now();
                sleep(POLL_BEHIND_A_POOLER).await;
            }
        });
        Self { task: task.abort_handle(), listening }
    }

    pub fn is_listening(&self) -> bool {
        self.listening.load(Ordering::Relaxed)
    }
}

/// Succeeds only by finding a pooler, where a `LISTEN` would stay on a backend that passes to other clients.
async fn listen(server: &Server, poll_now: &PollNow, listening: &AtomicBool) -> sqlx::Result<()> {
    let one_connection = || PgPoolOptions::new().max_connections(1).test_before_acquire(false);
    let pool = server.reach(|options| one_connection().connect_with(options)).await?;
    let started_as: String = within(ANSWER_WAIT, raw_sql(STARTED_AS).fetch_one(&pool)).await?.try_get(0)?;
    if started_as != APPLICATION {
        pool.close().await;
        return Ok(());
    }
    let mut listener = PgListener::connect_with(&pool).await?;
    within(ANSWER_WAIT, listener.listen(CHANNEL)).await?;
    listening.store(true, Ordering::Relaxed);
    loop {
        // The first is for what was written while nobody listened.
        poll_now();
        match timeout(PING_AFTER, listener.try_recv()).await {
            Ok(received) => drop(received?),
            Err(_) => _ = within(ANSWER_WAIT, raw_sql("SELECT 1").execute(&mut listener)).await?,
        }
    }
}

impl Drop for Notifications {
    fn drop(&mut self) {
        self.task.abort();
    }
}
