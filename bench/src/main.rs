//! Fairway's benchmark.

use std::path::PathBuf;

use clap::Parser;
use fairway_bench::stores::{self, Awkward};

#[derive(Parser)]
enum Cli {
    /// Make a folder a project with a generated store
    Store {
        folder: PathBuf,
        /// How many times the largest known store
        #[arg(long, default_value_t = 1)]
        scale: u32,
        /// Grow only the finished history
        #[arg(long)]
        open_fixed: bool,
        /// Add a shape that real stores do not have
        #[arg(long)]
        shape: Option<Awkward>,
    },
}

fn main() -> fairway_shared::Result<()> {
    let Cli::Store { folder, scale, open_fixed, shape } = Cli::parse();
    let mut writer = stores::create(&std::path::absolute(folder).expect("a path"), None)?;
    stores::archive(&mut writer, scale)?;
    stores::present(&mut writer, 0..if open_fixed { 1 } else { scale })?;
    shape.map_or(Ok(()), |shape| shape.add(&mut writer, shape.count()))
}
