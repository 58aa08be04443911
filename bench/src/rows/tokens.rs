//! A hook that counts tokens. Its cost must follow what the transcript has gained, and not the transcript's length.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use fairway_model::Time;
use serde_json::json;

use super::{Session, Step, Store};
use crate::Result;
use crate::figures::Kind;
use crate::process::time;

const THREAD: &str = "2f1e2d3c-4b5a-4978-8796-a5b4c3d2e1f2";
const EVENT: &str = "counting.json";
const ANSWER_BYTES: usize = 2000;
const EARLIER_ANSWERS: usize = 10_000;
const NEW_ANSWERS: usize = 20;

fn hook(store: &Store, moment: &str) -> Result<f64> {
    let sandbox = &store.site.sandbox;
    time(sandbox.command(&format!("hook {moment} claude")).stdin(File::open(sandbox.root.join(EVENT))?), 0)
}

fn turn(store: &Store, transcript: &Path, answers: usize, number: u32) -> Result<f64> {
    let line = |place| {
        let (id, usage) = (format!("{number}-{place}"), json!({ "input_tokens": 900, "output_tokens": 60 }));
        let message = json!({ "id": id, "model": "large", "content": "x".repeat(ANSWER_BYTES), "usage": usage });
        format!("{}\n", json!({ "type": "assistant", "timestamp": Time::system(), "message": message }))
    };
    File::options().append(true).open(transcript)?.write_all((0..answers).map(line).collect::<String>().as_bytes())?;
    hook(store, "turn")
}

impl Session<'_> {
    pub(super) fn counting_tokens(&mut self) -> Result<()> {
        let name = "`hook turn`, with 20 new answers in a 20 MB transcript";
        if !self.selection.has_row(name) {
            return Ok(());
        }
        let mut stores = self.each_store(|store| {
            let transcript = store.site.sandbox.write("transcript.jsonl", "");
            store.site.sandbox.write(EVENT, json!({ "session_id": THREAD, "transcript_path": transcript }).to_string());
            hook(store, "start")?;
            turn(store, &transcript, EARLIER_ANSWERS, store.site.serial()).map(|_| transcript)
        })?;
        let steps = [Step { name: name.into(), kind: Kind::OneAgent, work: () }];
        self.rounds(&mut stores, (&steps, false), |store, transcript, (), number| {
            turn(store, transcript, NEW_ANSWERS, number)
        });
        self.stores.iter().try_for_each(|store| hook(store, "end").map(drop))
    }
}
