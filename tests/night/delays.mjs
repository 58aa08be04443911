// How long each piece of news waited for its agent to be started, worked out from the log alone.

const time = (fact) => Date.parse(fact.at);
const is = (type) => (fact) => fact.event.type === type;

/** When the news came about for which this agent was started. */
function newsBehind(start, before, night) {
  const { role, duty } = start.event.data;
  const own = before.filter(({ subject }) => subject === start.subject);
  const last = own.findLast((fact) => is("agent_started")(fact) && fact.event.data.role === role);
  const since = own.filter(({ seq }) => seq > (last?.seq ?? 0));
  const closing = (id) => before.findLast((fact) => fact.subject === `task:${id}` && fact.event.data.to_status === "done");
  const task = night.work.tasks.find(({ id }) => `task:${id}` === start.subject);
  if (duty === "reviewer") return since.find(is("routed"));
  if (!own.some(is("agent_started"))) return task.base && closing(task.base.id);

  const verdicts = since.filter(is("reviewed"));
  const verdict = verdicts.find(({ event }) => event.data.verdict !== "approve") ?? verdicts.at(-1);
  // An approved task that conflicts with another has no news until that one has gone first.
  const rival = night.work.trouble.conflict.includes(task) && night.work.trouble.conflict.find((other) => other !== task);
  const landing = rival && before.find((fact) => fact.subject === `task:${rival.id}` && fact.event.data.standing?.is === "landed");
  return verdict ?? since.find(is("wait_settled")) ?? (landing?.seq > last?.seq ? landing : undefined);
}

/** When an agent could first be started: its role was under `max`, and had none on the same task. */
function roomFor(start, before, night) {
  const { role } = start.event.data;
  const { max } = night.roles.find(({ name }) => name === role);
  const running = new Map();
  let since;
  for (const fact of before) {
    const hadRoom = running.size < max && ![...running.values()].includes(start.subject);
    if (is("agent_started")(fact) && fact.event.data.role === role) running.set(fact.seq, fact.subject);
    if (is("agent_exited")(fact) && running.delete(fact.event.data.start) && !hadRoom) since = fact;
  }
  return since;
}

/**
 * In milliseconds. The clock stands while a role is at its `max`, or under a usage limit.
 * `isBlind` marks a start after a limit whose end the agent did not report, which can only be found by trying again.
 */
export function delays(night) {
  const roleOf = (exit) => night.facts.find(({ seq }) => seq === exit.event.data.start).event.data.role;
  return night.facts.filter(is("agent_started")).map((start) => {
    const before = night.facts.filter(({ seq }) => seq < start.seq);
    const causes = [newsBehind(start, before, night), roomFor(start, before, night)].filter(Boolean).map(time);
    const exits = before.filter((fact) => is("agent_exited")(fact) && roleOf(fact) === start.event.data.role);
    const resets = exits.flatMap(({ event }) => event.data.resets_at ?? []).map(Date.parse);
    const wasRefused = (exit) => ["turn_failed", "out_of_usage"].includes(exit?.event.data.ending) && !exit.event.data.resets_at;
    const isBlind = wasRefused(exits.at(-1)) || wasRefused(exits.findLast(({ subject }) => subject === start.subject));
    return { start, isBlind, waited: time(start) - Math.max(night.began, ...causes, ...resets.filter((reset) => reset <= time(start))) };
  });
}
