//! Accepts connections, and bounds what each may cost.

use std::convert::Infallible;
use std::io::{self, ErrorKind};
use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::Request;
use axum::response::Response;
use fairway_model::{Error, Result};
use futures_util::FutureExt;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::net::{TcpListener, TcpSocket};
use tokio::sync::Semaphore;
use tokio_io_timeout::TimeoutWriter;

use crate::access::Peer;

/// The most that is buffered for one client, in either direction.
const BUFFER_BYTES: usize = 128 * 1024;
/// Descriptors kept for the database and the config.
const OWN_FILES: usize = 64;
/// The same for a list of projects, where the limit leaves room for that.
const FILES_FOR_A_LIST: usize = 1024;
/// Thousands of viewers reconnect at once after a restart.
const BACKLOG: u32 = 4096;

pub struct Server {
    pub address: SocketAddr,
    listener: TcpListener,
    client_timeout: Duration,
    most_connections: usize,
}

impl Server {
    pub fn bind(typed: &str, client_timeout: Duration) -> Result<Self> {
        let address = typed.to_socket_addrs().ok().and_then(|mut found| found.next()).ok_or_else(|| {
            Error::usage(format!("\"{typed}\" is not an address to listen on")).hint("write it like 127.0.0.1:7878")
        })?;
        let listen = || {
            let socket = if address.is_ipv4() { TcpSocket::new_v4()? } else { TcpSocket::new_v6()? };
            socket.set_reuseaddr(true)?;
            socket.bind(address)?;
            let listener = socket.listen(BACKLOG)?;
            io::Result::Ok((listener.local_addr()?, listener))
        };
        let (address, listener) = listen().map_err(|error| {
            let failure = if error.kind() == ErrorKind::AddrInUse { Error::conflict } else { Error::refused };
            failure(format!("cannot listen on {address}: {error}"))
                .hint("pass another --listen address; 127.0.0.1:0 takes a free port")
        })?;
        let most_connections = raise_file_limit().saturating_sub(OWN_FILES).max(2);
        Ok(Self { address, listener, client_timeout, most_connections })
    }

    pub fn leave_files_for_a_list(&mut self) {
        self.most_connections -= FILES_FOR_A_LIST.min(self.most_connections / 2);
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Streams never take every connection, so pages still load when they are at their limit.
    pub fn room_for_streams(&self) -> usize {
        self.most_connections - (self.most_connections / 2).min(128)
    }

    pub async fn run<Answer>(self, answer: impl Fn(Request) -> Answer + Clone + Send + 'static)
    where
        Answer: Future<Output = Response> + Send + 'static,
    {
        let slots = Arc::new(Semaphore::new(self.most_connections));
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(self.client_timeout).max_buf_size(BUFFER_BYTES);
        loop {
            let slot = slots.clone().acquire_owned().await;
            let (socket, peer) = match self.listener.accept().await.and_then(|it| it.0.set_nodelay(true).map(|()| it)) {
                Ok((socket, client)) => (socket, Peer { server: self.address, client }),
                Err(error) => {
                    tracing::warn!("cannot accept a connection: {error}");
                    tokio::time::sleep(Duration::from_millis(50)).await;
                    continue;
                }
            };
            let mut socket = TimeoutWriter::new(socket);
            socket.set_timeout(Some(self.client_timeout));
            let answer = answer.clone();
            let service = service_fn(move |mut request: Request<_>| {
                request.extensions_mut().insert(peer);
                answer(request.map(Body::new)).map(Ok::<_, Infallible>)
            });
            let connection = http.serve_connection(TokioIo::new(Box::pin(socket)), service);
            tokio::spawn(async move {
                // An error here is the client's own: it left, stalled, or spoke something other than HTTP.
                drop(connection.await);
                drop(slot);
            });
        }
    }
}

/// Each viewer holds a descriptor, and the usual soft limit is 256 or 1,024. Returns the limit then in force.
fn raise_file_limit() -> usize {
    const ENOUGH: u64 = 1 << 20;
    let Rlimit { maximum, .. } = getrlimit(Resource::Nofile);
    let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(maximum.unwrap_or(ENOUGH).min(ENOUGH)), maximum });
    getrlimit(Resource::Nofile).current.unwrap_or(ENOUGH).min(ENOUGH) as usize
}
