//! Tools for reviewers, and for the authors who answer them.

use fairway_commands::review::{
    CommentRequest, ReviewRequest, read_comments, read_review_packet, record_comment, record_review_with_comments,
};
use fairway_model::review::{CommentNumber, Verdict};
use fairway_model::{Domain, NextStep, Result, TaskId};
use fairway_rules::comments::{CommentRow, Comments};
use fairway_rules::decisions::comments::Draft;
use fairway_rules::review_packet;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::answer::{QUOTED_BYTES, compact, fitting, next_step, only, page, quoted_bytes, warnings, without_blanks};
use super::tool::{Call, Tool};

/// Long comments are paged in pieces that fit an answer in any script.
const PIECE_CHARACTERS: usize = 900;

/// Start each review here: criteria, diff command, checks, comments, and what changed since you last looked.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReviewPacket {
    id: TaskId,
    domain: Option<Domain>,
}

fn packet_answer(packet: &review_packet::ReviewPacket) -> Value {
    let mut answer = json!(packet);
    (answer["suggested_command"], answer["next_step"]) = (Value::Null, next_step(&packet.suggested_command));
    for comment in answer["comments"].as_array_mut().into_iter().flatten() {
        (comment["commit"], comment["created_at"]) = (Value::Null, Value::Null);
    }
    if !packet.omitted.is_empty() {
        let id = &packet.task_id;
        let whole = [NextStep::ShowTask(id.clone()), NextStep::ReadComments(id.clone())];
        answer["the_rest_is_in"] = whole.iter().map(|step| json!(step.with_tools())).collect();
    }
    without_blanks(answer)
}

impl Tool for ReviewPacket {
    const NAME: &str = "review_packet";
    const READ_ONLY: bool = true;

    fn run(self, call: &mut Call) -> Result<Value> {
        let mut reader = call.client.writer()?;
        let caller = reader.caller.clone();
        let size = |packet: &_| quoted_bytes(&packet_answer(packet));
        Ok(packet_answer(&read_review_packet(&mut reader, &caller, &self.id, self.domain, QUOTED_BYTES, size)?))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct VerdictComment {
    text: String,
    path: Option<String>,
    line: Option<u32>,
    reply: Option<CommentNumber>,
}

/// Models write 0 for a number that they mean to leave out.
fn given(number: Option<u32>) -> Option<u32> {
    number.filter(|&number| number > 0)
}

/// Give your verdict on someone else's task.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RecordReview {
    id: TaskId,
    verdict: Verdict,
    /// Default: your role
    reviewer: Option<String>,
    domain: Option<Domain>,
    /// The commit that you read
    commit: Option<String>,
    reason: Option<String>,
    /// One for each change that you ask for
    #[serde(default)]
    comments: Vec<VerdictComment>,
}

impl Tool for RecordReview {
    const NAME: &str = "record_review";

    fn run(self, call: &mut Call) -> Result<Value> {
        let Self { id, verdict, reviewer, domain, commit, reason, comments } = self;
        let mut writer = call.client.writer()?;
        let reviewer = writer.caller.reviewer(reviewer).map_err(|error| error.hint("pass `reviewer`"))?;
        let draft = |VerdictComment { text, path, line, reply }| Draft {
            path,
            line: given(line),
            reply_to: given(reply),
            ..Draft::new(text)
        };
        let request = ReviewRequest { reviewer, verdict, domain, reason, commit };
        let outcome =
            record_review_with_comments(&mut writer, &id, request, comments.into_iter().map(draft).collect())?;
        let keys = ["task_id", "domain", "verdict", "content", "relayed_by", "comments", "missing_review_domains"];
        let mut answer = only(&outcome, &keys);
        answer["warnings"] = warnings(&outcome.warnings);
        Ok(compact(&answer))
    }
}

/// Comment on a task, reply to a comment or resolve it. With only id: read what reviewers ask for.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Comment {
    id: TaskId,
    text: Option<String>,
    path: Option<String>,
    line: Option<u32>,
    /// A comment's id
    reply: Option<CommentNumber>,
    /// A comment's id
    resolve: Option<CommentNumber>,
    cursor: Option<String>,
}

/// `head` with the start of `text`, then the rest of that in items of its own.
fn in_pieces(mut head: Value, key: &str, text: &str) -> Vec<Value> {
    let characters: Vec<_> = text.chars().collect();
    let mut pieces = characters.chunks(PIECE_CHARACTERS).map(String::from_iter);
    head[key] = json!(pieces.next());
    [head].into_iter().chain(pieces.map(|piece| json!({ "continued": piece }))).collect()
}

fn thread_items(row: &CommentRow) -> Vec<Value> {
    let first = in_pieces(only(row, &["id", "state", "author", "path", "line", "round"]), "text", &row.text);
    let replies = row.replies.iter().flat_map(|reply| {
        in_pieces(json!({ "id": reply.id, "reply_to": row.id, "author": reply.author }), "text", &reply.text)
    });
    first.into_iter().chain(replies).collect()
}

fn listing(listed: &Comments, cursor: Option<&str>) -> Result<Value> {
    let verdicts = listed.verdicts.iter().flat_map(|verdict| {
        in_pieces(only(verdict, &["domain", "verdict"]), "reason", verdict.reason.as_deref().unwrap_or_default())
    });
    let items: Vec<_> = verdicts.chain(listed.comments.iter().flat_map(thread_items)).collect();
    page(items.into_iter(), cursor)
}

impl Tool for Comment {
    const NAME: &str = "comment";

    fn run(self, call: &mut Call) -> Result<Value> {
        let Self { id, text, path, line, reply, resolve, cursor } = self;
        let request = CommentRequest { text, path, line: given(line), reply: given(reply), resolve: given(resolve) };
        let (mut writer, resolved) = (call.client.writer()?, request.resolve);
        let (mut answer, step) = if request.only_reads() {
            let caller = writer.caller.clone();
            let listed = read_comments(&mut writer, &caller, &id, false)?;
            (listing(&listed, cursor.as_deref())?, listed.suggested_command)
        } else {
            let left = record_comment(&mut writer, &id, request)?;
            let is_to_reply = matches!(left.suggested_command, Some(NextStep::Reply { .. }));
            let next = left.comments.first().filter(|_| is_to_reply).map(|row| fitting(thread_items(row)));
            let answer = json!({ "task_id": id, "id": left.id, "resolved": resolved, "next_comment": next });
            (without_blanks(answer), left.suggested_command)
        };
        answer["next_step"] = next_step(&step);
        Ok(answer)
    }
}
