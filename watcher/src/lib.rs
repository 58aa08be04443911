//! Fairway's watcher: renders wakes, delivers them and records the outcome. It never gives a verdict of its own, claims or merges.

mod advisory;
pub mod commands;
pub mod courier;
mod dispatch;
mod exits;

mod forge;
mod host;
mod meters;
mod monitors;
pub mod permits;
mod render;
mod service;
mod starter;
pub mod transport;
mod turns;

pub use commands::Cli;

/// Chooses the TLS provider. Call it before building an HTTP or mail client.
#[allow(deprecated, reason = "ring lacks post-quantum key exchange, but needs only a C compiler to build")]
pub fn install_tls() {
    // It fails only when a provider is installed already.
    let _ = rustls::crypto::ring::default_provider().install_default();
}
