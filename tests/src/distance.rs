//! A proxy that puts a Postgres server at a distance, and counts what crosses it.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{Instant, sleep_until};

/// Ends each of the server's answers, before one byte that says whether a transaction is open.
const READY_FOR_QUERY: &[u8] = b"Z\0\0\0\x05";

/// What has crossed the proxy. It cannot count round trips inside TLS.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Traffic {
    pub connections: usize,
    /// After logging in.
    pub round_trips: usize,
    /// The round trips that left a transaction open, and with it any lock that it had.
    pub left_open: usize,
}

/// Stops when it is dropped.
pub struct Distance {
    /// Leads to the same database, through the proxy.
    pub url: String,
    traffic: Arc<Mutex<Traffic>>,
    _runtime: tokio::runtime::Runtime,
}

/// The `host:port` of a Postgres URL that has a user and a database.
pub fn server_address(url: &str) -> &str {
    url.rsplit_once('@').unwrap().1.split_once('/').unwrap().0
}

impl Distance {
    /// Each way takes half of `round_trip`. With no delay, it only counts.
    pub fn to(url: &str, round_trip: Duration) -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let server: SocketAddr = server_address(url).parse().unwrap();
        let url = url.replace(server_address(url), &listener.local_addr().unwrap().to_string());
        let traffic = Arc::<Mutex<Traffic>>::default();
        let counted = traffic.clone();
        runtime.spawn(async move {
            loop {
                if let Ok((client, _)) = listener.accept().await {
                    tokio::spawn(relay(client, server, round_trip, counted.clone()));
                }
            }
        });
        Self { url, traffic, _runtime: runtime }
    }

    /// Since the last call.
    pub fn take_traffic(&self) -> Traffic {
        std::mem::take(&mut self.traffic.lock().unwrap())
    }
}

async fn relay(
    client: TcpStream,
    server: SocketAddr,
    round_trip: Duration,
    traffic: Arc<Mutex<Traffic>>,
) -> std::io::Result<()> {
    traffic.lock().unwrap().connections += 1;
    // TCP's own handshake.
    tokio::time::sleep(round_trip).await;
    let server = TcpStream::connect(server).await?;
    client.set_nodelay(true).and(server.set_nodelay(true))?;
    let ((from_client, to_client), (from_server, to_server)) = (client.into_split(), server.into_split());
    let (mut tail, mut logged_in) = (Vec::new(), false);
    let count = |bytes: &[u8]| {
        tail.extend(bytes);
        tail.drain(..tail.len().saturating_sub(READY_FOR_QUERY.len() + 1));
        if let Some([status]) = tail.strip_prefix(READY_FOR_QUERY)
            && std::mem::replace(&mut logged_in, true)
        {
            let mut traffic = traffic.lock().unwrap();
            traffic.round_trips += 1;
            traffic.left_open += usize::from(*status != b'I');
        }
    };
    let delay = round_trip / 2;
    tokio::join!(carry(from_client, to_server, delay, |_| {}), carry(from_server, to_client, delay, count));
    Ok(())
}

/// Reads on while earlier bytes are under way, so the delay does not limit how much gets through.
async fn carry(mut from: OwnedReadHalf, mut to: OwnedWriteHalf, delay: Duration, mut see: impl FnMut(&[u8])) {
    let (depart, mut under_way) = tokio::sync::mpsc::channel::<(Instant, Vec<u8>)>(256);
    let read = async move {
        let mut bytes = vec![0; 1 << 16];
        while let Ok(count @ 1..) = from.read(&mut bytes).await {
            see(&bytes[..count]);
            if depart.send((Instant::now() + delay, bytes[..count].into())).await.is_err() {
                break;
            }
        }
    };
    let write = async move {
        while let Some((arrival, bytes)) = under_way.recv().await {
            if !delay.is_zero() {
                sleep_until(arrival).await;
            }
            if to.write_all(&bytes).await.is_err() {
                break;
            }
        }
    };
    tokio::join!(read, write);
}
