use fairway_queries::{Hit, search};

use crate::context::{Context, Outcome};

#[derive(clap::Args)]
#[command(
    after_help = "It finds what has every word, in any order, case or ending.\n\nExample:\n  fairway search rate limit"
)]
pub struct Args {
    /// Looked for in ids, titles, notes, criteria, tags, comments and track memory
    #[arg(required = true)]
    words: Vec<String>,
    /// Only tasks in these states, or open or finished
    #[arg(long, value_delimiter = ',')]
    status: Vec<String>,
    /// How many to show
    #[arg(long, short = 'n', value_name = "COUNT", default_value_t = 20, value_parser = crate::input::count::<usize>)]
    limit: usize,
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        let mut hits =
            search(&mut context.reader()?, &self.words.join(" "), &self.status, self.limit.saturating_add(1))?;
        let has_more = hits.len() > self.limit;
        hits.truncate(self.limit);
        let row = |hit: &Hit| {
            let status = hit.status.as_ref().map_or(hit.kind.to_string(), ToString::to_string);
            let place = hit.excerpt.as_ref().map(|excerpt| format!("{}: {excerpt}", hit.found_in));
            [hit.id.clone(), status, hit.title.clone(), place.unwrap_or_default()]
        };
        context.print(&hits, |screen| {
            match hits.is_empty() && !has_more {
                true => screen.nothing("nothing has all of those words"),
                false => screen.table(&["id", "status", "title", "found in"], hits.iter().map(row)),
            }
            if has_more {
                screen.nothing(format_args!("these are the best {}; add a word, or pass --limit", hits.len()));
            }
        })
    }
}
