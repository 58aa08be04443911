import assert from "node:assert/strict";
import { test } from "node:test";
import axe from "axe-core";
import { Project, launch, visitor } from "./project.mjs";

/** A browser gives a host six connections. */
const NAMES = ["a", "b", "c", "d", "e", "f", "g"];

test("the inbox and more projects than a host has connections all stay live, and the menu moves between them", async (t) => {
  const [user, browser] = [new Project("[fairway]"), await launch()];
  t.after(() => Promise.all([user.remove(), browser.close()]));
  user.run(`for name in ${NAMES.join(" ")}; do mkdir $name; (cd $name; fairway init; fairway project add); done`);
  const [{ url }, context] = [await user.serve("--all"), await visitor(browser, { viewport: { width: 360, height: 800 } })];
  /** @param {string} path */
  const open = async (path) => {
    const page = await context.newPage();
    await page.goto(url + path);
    await page.locator("html[data-connection=live]").waitFor();
    return page;
  };
  const [first, inbox] = [await open("/p/a/"), await open("/")];
  for (const name of NAMES.slice(1)) await open(`/p/${name}/`);

  user.run("cd a; fairway add T-1 --title Work --role backend; fairway wait add --task T-1 --on answer --reason 'May it ship?'");
  for (const page of [first, inbox]) await page.getByText("May it ship?").waitFor();
  assert.match(await inbox.title(), /^\(2\) Inbox/);
  for (const page of context.pages()) assert.equal(await page.locator("html").getAttribute("data-connection"), "live");

  user.run("fairway project remove g");
  await inbox.locator("#project-g").waitFor({ state: "detached" });
  await inbox.getByLabel("Go to another project").click();
  await inbox.evaluate(axe.source);
  /** @type {import("axe-core").AxeResults} */
  const { violations } = await inbox.evaluate("axe.run({ resultTypes: ['violations'], preload: false })");
  assert.deepEqual(violations.filter(({ impact }) => impact === "serious" || impact === "critical"), []);
  assert.ok(await inbox.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  await inbox.locator("#switcher").getByRole("link", { name: "a", exact: true }).click();
  await inbox.waitForURL(`${url}/p/a/`);
});
