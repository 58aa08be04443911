//! The store under concurrency, faults and bad input. Each test runs on whichever engine the sandbox has.

mod adoption;
mod concurrency;
mod crashes;
mod distance;
mod files;
mod fuzz;
mod keeping;
mod last_release;
mod limits;
mod listeners;
mod postgres;
mod projects;
mod racing;
mod rig;
mod running;
mod search;
mod security;
mod sleepers;
mod survival;
mod upgrades;
mod urls;
