use crate::context::{Context, Outcome};

#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub fn run(self, _: &Context) -> Outcome {
        Err(fairway_shared::Error::refused("this command is not built yet"))
    }
}
