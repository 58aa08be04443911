// The live update leans on EventSource, BroadcastChannel and Web Locks, which each browser does in its own way.
// Playwright needs a patched Firefox, so Puppeteer drives the stock one.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import puppeteer from "puppeteer-core";
import { PATIENCE, Project, eventually, reservedPort, stop } from "./project.mjs";

async function launch() {
  const executablePath = execFileSync("sh", ["-c", "command -v firefox-esr"], { encoding: "utf8" }).trim();
  // Whatever Firefox would fetch for itself goes to a proxy that is not there. Loopback goes direct.
  const nowhere = await reservedPort();
  const extraPrefsFirefox = { "network.proxy.type": 1, "network.proxy.failover_direct": false };
  for (const scheme of ["http", "ssl"]) {
    Object.assign(extraPrefsFirefox, { [`network.proxy.${scheme}`]: "127.0.0.1", [`network.proxy.${scheme}_port`]: nowhere });
  }
  return puppeteer.launch({ browser: "firefox", executablePath, extraPrefsFirefox, timeout: PATIENCE });
}

test("two tabs share a stream, follow changes in place, and catch up after a restart", async (t) => {
  const [project, browser] = [new Project(`[[roles]]\nname = "backend"\n`), await launch()];
  t.after(() => Promise.all([browser.close(), project.remove()]));
  const add = (id) => project.run(`fairway add ${id} --title 'Work on ${id}' --role backend`);
  const rowsOf = (tab) => tab.$$eval("[data-row]", (rows) => rows.map((row) => row.textContent).join());
  const shows = (tab, id) => eventually(`a row for ${id}`, async () => (await rowsOf(tab)).includes(id));
  const pageData = (tab) => tab.evaluate(() => ({ ...document.documentElement.dataset }));
  const is = (tab, state) => eventually(`a page that is ${state}`, async () => (await pageData(tab)).connection === state);
  const listen = ["--listen", `127.0.0.1:${await reservedPort()}`];
  const { child, url } = await project.serve(...listen);
  add("T-1");

  const [tabs, errors] = [[], []];
  while (tabs.length < 2) {
    const tab = await browser.newPage();
    tab.on("pageerror", (error) => errors.push(error.message));
    await tab.goto(`${url}/board`);
    await tab.evaluate(() => (document.documentElement.dataset.original = "yes"));
    await is(tab, "live");
    tabs.push(tab);
  }
  const metrics = async () => (await fetch(`${url}/metrics`)).text();
  await eventually("one stream", async () => (await metrics()).includes("\nfairway_dashboard_viewers 1\n"));
  const [first, second] = tabs;
  await second.type("#search", "Work");
  add("T-2");
  await Promise.all(tabs.map((tab) => shows(tab, "T-2")));
  assert.equal(await second.$eval("#search", (input) => input.value), "Work");

  await first.close();
  add("T-3");
  await shows(second, "T-3");
  await stop(child);
  await is(second, "behind");
  add("T-4");
  await project.serve(...listen);
  await shows(second, "T-4");
  await is(second, "live");
  assert.equal((await pageData(second)).original, "yes");
  assert.deepEqual(errors, []);
});
