//! The dashboard's binary, driven over HTTP and by a browser.

mod access;
mod api;
mod browser;
mod client;
mod completeness;
mod diagnostics;
mod effort;
mod events;
mod limits;
mod pages;
mod pictures;
mod projects;
mod shares;
mod wording;
