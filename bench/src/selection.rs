//! What a run is to measure.

use std::time::Duration;

use clap::builder::PossibleValuesParser;

use crate::contests;
use crate::figures::Engine;

#[derive(clap::Args)]
pub struct Selection {
    /// What to run [default: all]
    #[arg(long, value_delimiter = ',', value_parser = PossibleValuesParser::new(contests::names()))]
    parts: Vec<String>,
    /// The stores, in multiples of the largest known one
    #[arg(long, value_delimiter = ',', default_value = "1,10,100")]
    pub sizes: Vec<u32>,
    /// Postgres needs FAIRWAY_TEST_POSTGRES, which tests/with-postgres sets
    #[arg(long, value_delimiter = ',', default_value = "sqlite,postgres")]
    engines: Vec<Engine>,
    /// Only rows whose name holds one of these
    #[arg(long, value_delimiter = ',', value_name = "WORDS")]
    rows: Vec<String>,
    /// Run the commands that read the whole store above 10x too, which takes minutes
    #[arg(long)]
    pub thorough: bool,
    /// How long each part may take before it is given up
    #[arg(long, value_name = "MINUTES", default_value_t = 15)]
    patience: u64,
}

impl Selection {
    pub fn parts(&self) -> impl Iterator<Item = &'static str> {
        contests::names().filter(|name| self.parts.is_empty() || self.parts.iter().any(|part| part == name))
    }

    pub fn has_row(&self, name: &str) -> bool {
        self.rows.is_empty() || self.rows.iter().any(|words| name.contains(words))
    }

    pub fn engines(&self) -> impl Iterator<Item = Engine> {
        let served = std::env::var_os("FAIRWAY_TEST_POSTGRES").is_some();
        self.engines.iter().copied().filter(move |&engine| served || engine == Engine::Sqlite)
    }

    pub fn time_limit(&self) -> Duration {
        Duration::from_secs(self.patience.saturating_mul(60))
    }
}
