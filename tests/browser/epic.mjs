// An epic as a planning agent writes one: features of a few tasks each, which build on some of those before them.
import { writeFileSync } from "node:fs";
import { join } from "node:path";

const FEATURES = [
  "accounts", "the ledger", "card vault", "webhooks", "invoices", "tax rules", "refunds", "payouts", "disputes", "currencies",
  "coupons", "receipts", "dunning", "fraud scores", "exports", "audit log", "rate limits", "subscriptions", "wallets", "statements",
];
/** @type {[string, number[]][]} Each step of a feature, and the earlier steps that it needs. */
const STEPS = [
  ["Schema for", []], ["Migrate", [0]], ["API for", [0]], ["Screens for", [2]], ["Backfill", [1]],
  ["Metrics for", [2]], ["Document", [2]], ["Load-test", [2, 4]], ["Permissions for", [0]],
];

/**
 * Imports `BILL-0`, with ten tasks below it for each feature.
 * @param {import("./project.mjs").Project} project
 * @param {number} features
 */
export function importEpic(project, features) {
  const id = (/** @type {number} */ feature, /** @type {number} */ step) => `BILL-${feature * 10 + step + 1}`;
  const [shipped, begun] = [Math.floor(features / 10), Math.ceil(features / 4)];
  const tasks = FEATURES.slice(0, features).flatMap((name, feature) => {
    const [parent, role] = [id(feature, STEPS.length), "backend"];
    const builtOn = feature < 3 ? [] : [id((feature * 7) % Math.ceil(feature / 2), 2)];
    const steps = STEPS.map(([verb, needs], step) => ({
      id: id(feature, step), title: `${verb} ${name}`, role, parent_id: parent,
      dependencies: [...needs.map((need) => id(feature, need)), ...(step === 0 ? builtOn : []), ...(step === 3 && feature % 4 === 1 ? [id(feature - 1, 3)] : [])],
      status: feature < shipped || (feature < begun && step < 3) ? "done" : feature < begun && step < 5 ? "in_progress" : "todo",
    }));
    return [...steps, { id: parent, title: `Ship ${name}`, role, parent_id: "BILL-0", status: feature < shipped ? "done" : "todo" }];
  });
  writeFileSync(join(project.root, "epic.json"), JSON.stringify([{ id: "BILL-0", title: "Billing, second version", role: "backend" }, ...tasks]));
  project.run("fairway import epic.json --state-once");
}
