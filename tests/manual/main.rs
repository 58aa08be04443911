//! The README, the manual and the demo do what they say.

mod demo;
mod examples;
mod reader;
mod tutorial;
