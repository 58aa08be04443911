//! A hook that counts tokens. Its cost must follow what the transcript has gained, and not the transcript's length.

use std::fs::File;
use std::io::Write;

use fairway_model::Time;
use serde_json::json;

use super::{Session, Step};
use crate::Result;
use crate::figures::Kind;
use crate::process::time;

const THREAD: &str = "2f1e2d3c-4b5a-4978-8796-a5b4c3d2e1f2";
const ANSWER_BYTES: usize = 2000;
const EARLIER_ANSWERS: usize = 10_000;
const NEW_ANSWERS: usize = 20;

impl Session<'_> {
    pub(super) fn counting_tokens(&mut self) -> Result<()> {
        let name = "`hook turn`, with 20 new answers in a 20 MB transcript";
        if !self.selection.has_row(name) {
            return Ok(());
        }
        let sandbox = &self.site.sandbox;
        let transcript = sandbox.write("transcript.jsonl", "");
        let event = json!({ "session_id": THREAD, "transcript_path": transcript });
        let event = sandbox.write("counting.json", event.to_string());
        let hook = |moment| time(sandbox.command(&format!("hook {moment} claude")).stdin(File::open(&event)?), 0);
        let turn = |answers: usize, number: u32| {
            let line = |place| {
                let (id, usage) = (format!("{number}-{place}"), json!({ "input_tokens": 900, "output_tokens": 60 }));
                let message =
                    json!({ "id": id, "model": "large", "content": "x".repeat(ANSWER_BYTES), "usage": usage });
                format!("{}\n", json!({ "type": "assistant", "timestamp": Time::system(), "message": message }))
            };
            File::options()
                .append(true)
                .open(&transcript)?
                .write_all((0..answers).map(line).collect::<String>().as_bytes())?;
            hook("turn")
        };
        hook("start")?;
        turn(EARLIER_ANSWERS, self.site.serial())?;
        self.rounds(&[Step { name: name.into(), kind: Kind::OneAgent, work: () }], false, |(), number| {
            turn(NEW_ANSWERS, number)
        });
        hook("end").map(drop)
    }
}
