// A made-up project, a few days into its work, with something on every page.
import { Project } from "./project.mjs";

const config = `
[fairway]
project_name = "checkout"

[coordinator]
notification_ack_timeout = "2h"
checkpoint_stale_after = "8h"

[gates]
require_evidence_before_done = true

${["backend", "ui", "ops", "security", "coordinator"].map((role) => `[[roles]]\nname = "${role}"\n`).join("\n")}
[[provider_targets]]
domain = "coordinator"
type = "notifier"
target = "log"

[[external_notifiers]]
name = "log"
type = "log"
mode = "send"

[[provider_model_prices]]
provider = "codex"
model = "large"
input_per_million = 2.0
output_per_million = 8.0
`;

/** @type {(id: string, role: string, domains: string, title: string, more?: string) => string} */
const add = (id, role, domains, title, more = "") =>
  `fairway add ${id} --role ${role} --review-domains ${domains} --title "${title}" ${more}`;
/** @type {(id: string, result?: string) => string} */
const check = (id, result = "pass") => `fairway record evidence ${id} --command-text "make test" --result ${result}`;
/** @type {(id: string, domain: string) => string} */
const tell = (id, domain) => `fairway record notification ${id} --domain ${domain} --state notification_delivered`;
/** @type {(id: string, domain: string, more?: string) => string} */
const review = (id, domain, more = "--verdict approve") => `fairway record review ${id} --reviewer ${domain} ${more}`;
/** @type {(id: string, role: string) => string} */
const submit = (id, role) => `fairway claim ${id} --as ${role}; ${check(id)}; fairway route review ${id}`;

/** @type {[string, string][]} How long ago, and what was run then. */
const finishedWork = ["Store card tokens in the vault", "Retry declined payments once", "Show tax before paying", "Sign provider webhooks"]
  .flatMap((title, place) => {
    const [id, hours] = [`PAY-${place + 1}`, 140 - place * 22];
    const usage = `--provider codex --model large --input-tokens ${180_000 + place * 95_000} --output-tokens 21000`;
    return [
      [`${hours}h`, `${add(id, "backend", "ops", title)}; ${submit(id, "backend")}; fairway record usage ${id} ${usage}`],
      [`${hours - 1 - place * 3}h`, `${review(id, "ops")}; fairway set-status ${id} done`],
    ];
  });

/** @type {[string, string][]} */
const openWork = [
  ["50h", `
    ${add("PAY-11", "backend", "security,ops", "Rate-limit the refund endpoint", `--priority 1 --dependencies PAY-4 \
      --notes "One merchant's retries took refunds down for everyone. Limit **by merchant**, not by address: https://status.example.com/incidents/2026-refunds-unavailable-for-every-merchant" \
      --acceptance "A merchant over its limit gets 429 with Retry-After" --acceptance "Other merchants are unaffected"`)}
    ${add("PAY-12", "backend", "compliance", "Keep invoices for seven years", "--priority 2")}
    ${add("PAY-13", "backend", "security", "Idempotency keys for captures", "--priority 1")}
    ${add("PAY-14", "backend", "ops", "Refund part of an order", "--priority 2 --dependencies PAY-11")}
    ${add("WEB-7", "ui", "backend", "Keep the basket when a session expires", "--priority 2")}
    ${add("WEB-8", "ui", "security", "Let customers remove a saved card", "--priority 3")}
    ${add("WEB-9", "ui", "backend", "Explain a declined payment in plain words", "--priority 3")}
    ${add("OPS-3", "ops", "security", "Failover drill for the payments database", "--priority 1")}
    ${add("OPS-4", "ops", "security", "Rotate the provider's API keys", "--priority 2")}
    fairway memory update --track search --title "Order search" --current-objective "Find any order in under a second" \
      --blocker "The index rebuild needs a maintenance window" --next-action "Measure the rebuild on a copy"`],
  ["9h", `${submit("PAY-11", "backend")}; ${tell("PAY-11", "ops")}; ${tell("PAY-11", "security")}`],
  ["8h", review("PAY-11", "security", `--verdict changes --reason "The limit can be dodged by changing the key's case"`)],
  ["440m", review("PAY-11", "ops")],
  ["6h", `fairway set-status OPS-4 blocked --reason "The provider has not issued the new keys"; ${check("PAY-11", "fail")}`],
  ["200m", `${check("PAY-11")}; fairway route review PAY-11; ${tell("PAY-11", "security")}`],
  ["170m", `${submit("PAY-13", "backend")}; ${submit("OPS-3", "ops")}; ${review("OPS-3", "security")}`],
  ["95m", `fairway claim PAY-12 --as backend; fairway set-status PAY-12 review`],
  ["50m", `
    ${submit("WEB-7", "ui")}; ${tell("WEB-7", "backend")}
    fairway live-window record OPS-3 --phase packet_ready
    fairway live-window record OPS-3 --phase approvals_ready
    fairway live-window record OPS-3 --phase execution_authorized --authorized-by on-call --target-close-by 3h \
      --artifact drills/failover.json --forbidden-action "touching the primary's disks"
    fairway live-window retry-budget record OPS-3 --meaningful-failures 1 --coordination-failures 2 --budget 3
    fairway memory update --track refunds --title "Safe refunds" --task PAY-11 --task PAY-13 --task PAY-14 \
      --purpose "Refunds that cannot be repeated or abused" --current-objective "Ship rate limits, then partial refunds" \
      --decision "Counters live in Redis" --blocker "Security has not answered on the limiter" --next-action "Nudge security"`],
  ["21m", `${review("PAY-13", "security")}; ${submit("WEB-8", "ui")}`],
  ["18m", `
    ${check("WEB-7", "fail")} --notes "basket.test.ts: expected 2 items, got 0"
    ${review("WEB-7", "backend", `--verdict changes --reason 'The basket is lost when a guest signs in. **Merge** the two, and test it.' \
      --comment 'src/basket.ts:41: \`restore()\` overwrites the saved basket' --comment 'src/session.ts:12: Name this constant'`)}`],
  ["15m", `
    export FAIRWAY_SESSION_ID=backend-1
    fairway session upsert --role backend --provider codex --worktree /work/refunds
    fairway record usage PAY-13 --provider codex --model large --input-tokens 240000 --output-tokens 9000`],
  ["12m", `
    fairway session upsert --id ui-1 --role ui --task-id WEB-9; fairway claim WEB-9 --as ui
    fairway wait add --task WEB-9 --as ui --on answer --reason "May we show the bank's own decline code?"
    fairway advisory validate PAY-11 --action inspect_task --target-role coordinator --confidence 0.8 --record-evidence \
      --rationale "The task is in review and has been quiet for hours" --cited-fact "task:PAY-11 status=review"`],
];

export function story() {
  const project = new Project(config);
  for (const [ago, script] of [...finishedWork, ...openWork]) project.run(script, ago);
  return project;
}

/** One address for each kind of page. */
export const PAGES = [
  "", "waits", "board", "board?view=list", "tasks/PAY-11", "tasks/WEB-7", "tracks", "tracks/refunds", "live",
  "reports", "digest", "reports?report=usage", "reports?report=automation", "diagnostics", "tasks/PAY-99",
  "agents", "graph?track=refunds",
];
