// What the model can do by itself: write a function and its test, commit, settle a conflict, and judge a diff.
// Each is a generator that yields `{shell}`, `{read}` or `{write, text}`, and is given the output.
// `{event}` tells the night what the model did.

const FLAWS = {
  sloppy: { line: ": debugging", domain: "quality", complaint: "Remove the debugging line." },
  unsafe: { line: "eval :", domain: "security", complaint: "Do not use eval." },
};

/** The job, as far as anything that it has been shown describes it. */
function jobIn(seen, id) {
  const found = seen.match(new RegExp(`Job ${id}: write (\\w+), which takes (?:(f\\d+)|its argument) and adds (\\d+)?[^.]*\\. Test that 1 gives (\\d+)\\.( List it)?`));
  return found && { name: found[1], base: found[2], adds: found[3] ?? seen.match(/The agreed amount is (\d+)/)?.[1], value: found[4], isListed: found[5] };
}

const write = (path, lines) => ({ write: path, text: `${lines.join("\n")}\n` });

/** It mends only what it has been shown to be wrong. Gives a question if it cannot go on without an answer. */
export function* work(mind) {
  const job = jobIn(mind.seen, mind.job);
  if (!job) return yield { event: "lost" };
  if (!job.adds) return { question: `What is the agreed amount for ${mind.job}?` };
  const path = `lib/${job.name}.sh`;
  const before = yield { read: path };
  const earlierDraft = before.match(/# Drafted by \w+/)?.[0];
  const draft = earlierDraft ?? `# Drafted by ${mind.name}`;
  const adding = (amount) => `${job.name}() { echo $(($(${job.base ?? "echo"} "$1") + ${amount})); }`;
  const weakness = mind.weaknesses[mind.job];
  const flaw = ["red", "hasty"].includes(weakness) ? { line: adding(Number(job.adds) + 1), complaint: `FAILED tests/${job.name}.sh` } : FLAWS[weakness];
  const isFlawed = flaw && (!earlierDraft || before.includes(flaw.line)) && !mind.seen.includes(flaw.complaint);
  const lines = [draft, adding(job.adds), ...(isFlawed ? [flaw.line] : [])];
  yield write(path, lines);
  if (!earlierDraft) yield write(`tests/${job.name}.sh`, [`[ "$(${job.name} 1)" = ${job.value} ]`]);
  if (!earlierDraft && job.isListed) yield { shell: `echo ${job.name} >> INDEX` };
  yield { shell: `git add -A && git commit -qm 'Write ${job.name} for ${mind.job}'`, event: "commits", draft };
}

/** Keeps both sides. */
export function* settleConflict(output) {
  const paths = [...output.matchAll(/Merge conflict in (\S+)/g)].map(([, path]) => path).join(" ");
  yield { shell: `sed -i -e '/^<<<<<<<\\|^=======\\|^>>>>>>>/d' ${paths} && git add ${paths}`, event: "settles a conflict" };
  return yield { shell: `git -c core.editor=true ${/rebase/i.test(output) ? "rebase" : "merge"} --continue` };
}

/** Reads the change with the command that it was given for that. */
export function* review(mind, domain) {
  const command = mind.seenThisTurn.match(/git (?:-\S+ \S+ )*diff [^"\n`]*/)?.[0];
  if (!command) return yield { event: "lost" };
  const diff = yield { shell: command };
  const [added, comments] = [[], []];
  let path, line;
  for (const row of diff.split("\n")) {
    if (row.startsWith("+++ b/")) path = row.slice(6).trim();
    else if (row.startsWith("@@")) line = Number(row.match(/\+(\d+)/)[1]);
    else if (row.startsWith("+")) {
      added.push(`${path}: ${row.slice(1)}`);
      const flaw = Object.values(FLAWS).find((flaw) => flaw.line === row.slice(1) && flaw.domain === domain);
      if (flaw) comments.push({ path, line, text: flaw.complaint });
      line++;
    } else if (row.startsWith(" ")) line++;
  }
  if (!added.length) return yield { event: "lost" };
  const verdict = comments.length ? "changes" : "approve";
  yield { event: "judges", domain, verdict, added };
  return { verdict, comments };
}
