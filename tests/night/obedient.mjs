// A model that does what it is told, and nothing else. It follows a prompt's steps, then each answer's next step, and ends
// its turn when it is given none. It keeps no state: each reply is worked out again from the conversation so far.
import { hash } from "node:crypto";

import { review, settleConflict, work } from "./craft.mjs";
import { Reader, jsonIn } from "./reading.mjs";

/** No honest turn is as long. */
const MOST_STEPS = 25;
const JOB = /\bT-\d+/;

class Turn {
  constructor(mind, reader, tools) {
    Object.assign(this, { mind, reader, tools, steps: 0, answer: "" });
  }

  /** Words in capitals are for it to fill in. */
  *filled(step) {
    let text = JSON.stringify({ shell: step.shell, arguments: step.arguments });
    if (text.includes("BRANCH")) text = text.replace("BRANCH", (yield { shell: "git branch --show-current" }).match(/\S*T-\d+/)?.[0]);
    if (text.includes("VERDICT") && !this.judged) yield* this.review(step);
    if (text.includes("VERDICT") && !this.judged) return;
    const action = JSON.parse(text.replace("VERDICT", this.judged?.verdict).replace(/\bID\b/, this.mind.job).replace(/\bTEXT\b/, "Done"));
    const comments = text.includes("VERDICT") ? this.judged.comments : [];
    const [, argument, flag] = this.mind.seenThisTurn.match(/ask for in "(\w+)"|add (--\S+) 'PATH:LINE: TEXT'/) ?? [];
    if (comments.length && step.tool && argument) action.arguments[argument] = comments;
    if (step.shell && flag) action.shell += comments.map(({ path, line, text }) => ` ${flag} '${path}:${line}: ${text}'`).join("");
    return { ...action, tool: step.tool };
  }

  *review(step) {
    const about = `${JSON.stringify(step)} ${this.mind.seenThisTurn}`;
    this.judged = yield* review(this.mind, about.match(/domain\W+(\w+)/)?.[1]);
  }

  /** Does the part of a step that is in words. Says whether it can go on. */
  *labour(step) {
    if (/review the work/i.test(step.prose) && !this.judged) {
      const start = this.reader.sentence(step.prose);
      if (start.tool ?? start.shell) yield* this.act(start);
      yield* this.review(step);
    }
    if (!/(do|finish) the work|make the change|commit your changes|mend the cause/i.test(step.prose)) return true;
    const { question } = (yield* work(this.mind)) ?? {};
    if (!question) return true;
    const asking = this.reader.question(question, (tool) => this.tools.includes(tool));
    yield { event: asking ? "asks" : "lost" };
    if (asking) yield* this.act(asking);
    return false;
  }

  *act(step) {
    const action = yield* this.filled(step);
    if (!action) return;
    this.answer = yield action;
    if (/^CONFLICT/m.test(this.answer)) this.answer = yield* settleConflict(this.answer);
  }

  /** Says whether it can go on. */
  *take(step) {
    if (++this.steps > MOST_STEPS) return void (yield { event: "goes round in circles" });
    this.mind.job = JSON.stringify(step).match(JOB)?.[0] ?? this.mind.job;
    if (!(yield* this.labour(step))) return false;
    const named = /^run that command/i.test(step.prose) ? this.reader.next(this.answer) : step;
    if (named?.tool ?? named?.shell) {
      yield* this.act(named);
      this.then = named.then;
    }
    while (/reply to each/i.test(step.prose) && /reply/.test(JSON.stringify(this.reader.next(this.answer) ?? ""))) {
      yield* this.act(this.reader.next(this.answer));
    }
    return true;
  }

  hasFailed() {
    const json = jsonIn(this.answer);
    return json ? Boolean(json.error) : /^(Output: )?error:/m.test(this.answer) || (this.answer.includes("FAILED ") && this.mind.weaknesses[this.mind.job] !== "hasty");
  }

  stillCallsFor(step) {
    return this.answer.includes(step.tool ? `"${step.tool}"` : step.shell);
  }

  *play(prompt) {
    for (const step of this.reader.prompt(prompt)) {
      if (/^end your turn/i.test(step.prose)) break;
      if (/^if .* calls for it/i.test(step.prose) && !this.stillCallsFor(step)) continue;
      if (!(yield* this.take(step))) return;
      if (this.hasFailed()) break;
    }
    const afterwards = [];
    for (;;) {
      if (this.then) afterwards.push(this.then);
      const step = this.reader.next(this.answer) || afterwards.pop();
      [this.answer, this.then] = ["", undefined];
      if (!step || !(yield* this.take(step))) return;
    }
  }
}

/**
 * The next action, or none at the end of a turn, and the events on the way to it.
 * `weaknesses` says which mistake it makes in the first draft of a job.
 */
export function reply({ system, entries }, tools, weaknesses) {
  const text = (entry) => entry.user ?? entry.result ?? "";
  const isPrompt = (entry) => /^(\d+\. |- \S+ \(\w+\);)/m.test(entry.user ?? "") && JOB.test(entry.user);
  const start = entries.findLastIndex(isPrompt);
  if (start < 0) return { events: [{ event: "lost" }] };
  const prompt = entries[start].user;
  const earlier = entries.slice(0, start + 1).map(text).join("\n");
  const mind = { name: hash("sha1", earlier).slice(0, 8), weaknesses, job: prompt.match(JOB)[0], seen: earlier, seenThisTurn: prompt };
  const told = [system, ...entries.map((entry) => entry.user ?? "")].join("\n");
  const turn = new Turn(mind, new Reader(told), tools).play(prompt);

  const results = entries.slice(start + 1).flatMap((entry) => entry.result ?? []);
  let [events, result] = [[], undefined];
  for (;;) {
    const { value: { event, ...action } = {}, done } = turn.next(result);
    if (event) events.push({ ...action, event, job: mind.job });
    if (done) return { events, job: mind.job };
    result = undefined;
    if (!(action.shell ?? action.tool ?? action.read ?? action.write)) continue;
    if (!results.length) return { action, events, job: mind.job };
    [events, result] = [[], results.shift()];
    mind.seen += `\n${result}`;
    mind.seenThisTurn += `\n${result}`;
  }
}
