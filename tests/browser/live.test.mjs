import assert from "node:assert/strict";
import { after, describe, it } from "node:test";
import { behindNginx } from "./nginx.mjs";
import { Project, eventually, launch, reservedPort, stop, visitor } from "./project.mjs";

/** @typedef {import("playwright-core").Page} Page */

const browser = await launch();
after(() => browser.close());

/** They mostly wait, so they are gathered here and run several at a time. @type {[string, import("node:test").TestFn][]} */
const tests = [];
/** @type {(name: string, body: import("node:test").TestFn) => unknown} */
const test = (name, body) => tests.push([name, body]);

const ROLES = `[[roles]]\nname = "backend"\n[[roles]]\nname = "ops"\n`;

/** @type {(id: string, title?: string) => string} */
const inReview = (id, title = `Work on ${id}`) =>
  `fairway add ${id} --title '${title}' --role backend --review-domains ops; fairway claim ${id}; fairway route review ${id}`;

/** @param {string} id */
const toldOfReview = (id) => `${inReview(id)}; fairway record notification ${id} --domain ops --state notification_delivered`;

/**
 * @param {import("node:test").TestContext} t
 * @param {string} [config]
 * @param {import("playwright-core").BrowserContextOptions} [options]
 */
async function begin(t, config = "", options) {
  const [project, context] = [new Project(config + ROLES), await visitor(browser, options)];
  t.after(() => Promise.all([context.close(), project.remove()]));
  return { project, context, page: await context.newPage() };
}

/** @type {(page: Page, state: string) => Promise<void>} */
const connection = (page, state) => page.locator(`html[data-connection=${state}]`).waitFor();
/** @type {(page: Page, text: string) => import("playwright-core").Locator} */
const row = (page, text) => page.locator("[data-row]", { hasText: text });

/** Opens a page and marks it, so that a reload can be told from an update. @type {(page: Page, url: string) => Promise<void>} */
async function open(page, url) {
  await page.goto(url);
  await page.evaluate(() => (document.documentElement.dataset.original = "yes"));
}

/** @param {Page} page */
async function assertNeverReloaded(page) {
  assert.equal(await page.locator("html").getAttribute("data-original"), "yes");
}

test("a wait that goes stale with no write moves up the page, and into the title", async (t) => {
  const { project, page } = await begin(t, `[coordinator]\nnotification_ack_timeout = "1s"\n`);
  await open(page, (await project.serve()).url);
  await page.getByText("This project has no tasks yet").waitFor();
  await connection(page, "live");
  project.run(inReview("T-1"));
  await page.locator("#stuck [data-row]", { hasText: "T-1" }).getByText("Nobody has been told", { exact: true }).waitFor();
  assert.match(await page.title(), /^\(1\) Attention/);
  project.run("fairway record review T-1 --reviewer ops --verdict approve");
  await page.locator("#merge").getByText("fairway set-status T-1 done").waitFor();
  assert.match(await page.title(), /^Attention/);
  await assertNeverReloaded(page);
});

test("an update keeps scroll, focus, typing and selection", async (t) => {
  const { project, page } = await begin(t, "", { viewport: { width: 1280, height: 400 } });
  project.run([1, 2, 3, 4, 5, 6, 7, 8].map((n) => toldOfReview(`T-${n}`)).join("\n"));
  await open(page, `${(await project.serve()).url}/waits?sort=task`);
  await page.locator("#search").fill("half typed");
  await row(page, "T-6").focus();
  await row(page, "T-6").locator("code").evaluate((code) => getSelection()?.selectAllChildren(code));
  const seen = () =>
    page.evaluate(() => ({
      top: Math.round(document.activeElement?.getBoundingClientRect().top ?? NaN),
      focus: document.activeElement?.id,
      selected: getSelection()?.toString(),
    }));
  const before = await seen();
  assert.match(before.selected ?? "", /^fairway .*T-6/);

  project.run(`${inReview("A-1")}; fairway set-status T-8 cancelled`);
  await row(page, "A-1").waitFor();
  await row(page, "T-8").waitFor({ state: "detached" });
  const now = await seen();
  assert.deepEqual({ ...now, top: 0 }, { ...before, top: 0 });
  assert.ok(Math.abs(now.top - before.top) <= 1, `the focused row moved from ${before.top} to ${now.top}`);
  assert.equal(await page.locator("#search").inputValue(), "half typed");
});

test("ten tabs load over HTTP/1.1, share one stream, and all follow a change", async (t) => {
  const { project, context, page } = await begin(t);
  const { url } = await project.serve();
  const tabs = [page];
  while (tabs.length < 10) tabs.push(await context.newPage());
  await Promise.all(tabs.map((tab) => tab.goto(`${url}/waits`)));
  const metrics = async () => (await fetch(`${url}/metrics`)).text();
  await eventually("one stream", async () => (await metrics()).includes("\nfairway_dashboard_viewers 1\n"));
  project.run(inReview("T-1"));
  await Promise.all(tabs.map((tab) => row(tab, "T-1").waitFor()));

  await Promise.all(tabs.slice(1).map((tab) => tab.close({ runBeforeUnload: true })));
  project.run(inReview("T-2"));
  await row(page, "T-2").waitFor();
  await connection(page, "live");
});

test("after a stall and a restart, the page says that it is out of date and then matches the CLI", async (t) => {
  const { project, page } = await begin(t);
  project.run(inReview("T-1"));
  const listen = ["--listen", `127.0.0.1:${await reservedPort()}`];
  const dashboard = await project.serve(...listen);
  await open(page, `${dashboard.url}/waits`);
  await connection(page, "live");

  dashboard.child.kill("SIGSTOP");
  t.after(() => dashboard.child.kill("SIGKILL"));
  project.run(`${inReview("T-2")}; ${inReview("T-3")}; fairway set-status T-1 cancelled`);
  await page.getByText("This page is out of date").waitFor();
  dashboard.child.kill("SIGKILL");
  await stop(dashboard.child);
  await project.serve(...listen);

  await connection(page, "live");
  await row(page, "T-3").waitFor();
  const listed = project.json("wait list").map((/** @type {any} */ wait) => wait.task_id);
  assert.deepEqual(await page.locator("[data-row] .id").allTextContents(), listed);
  await page.getByText("This page is out of date").waitFor({ state: "hidden" });
  await assertNeverReloaded(page);
});

test("behind nginx, with a prefix and an idle timeout, links work and the stream stays open", async (t) => {
  const { project, page } = await begin(t);
  project.run(inReview("T-1"));
  await behindNginx(project, { adapt: (example) => example.replace("60s", "4s") });
  await page.goto(project.json("share create").url);
  await row(page, "T-1").getByRole("link").click();
  await page.waitForURL("**/fairway/tasks/T-1");
  await page.getByRole("link", { name: "Waits", exact: true }).click();
  await page.waitForURL("**/fairway/waits");
  await connection(page, "live");

  // Five pings outlast the timeout. A machine that stalls breaks a stream all the same, so one that holds is enough.
  const holdsForFivePings = () =>
    new Promise((resolve) => {
      const stream = new EventSource("events?refresh=true");
      let pings = 0;
      stream.addEventListener("ping", () => ++pings === 5 && resolve(true));
      stream.addEventListener("error", () => resolve(false));
    });
  await eventually("a stream that stays open", () => page.evaluate(holdsForFivePings));
  project.run(inReview("T-2"));
  await row(page, "T-2").waitFor();
});

for (const [prefix, passTo] of [["strips", "$1/;"], ["keeps", "$1;"]]) {
  test(`behind a TLS proxy that ${prefix} the prefix, a link works, stays under the prefix, and ends`, async (t) => {
    const { project, context, page } = await begin(t, "", { ignoreHTTPSErrors: true });
    project.run(`${inReview("T-1")}; ${inReview("OTHER-1")}`);
    const adapt = (example) => example.replace(/(proxy_pass \S+)\/;/, passTo);
    const address = await behindNginx(project, { adapt, tls: true });
    const { url, id, token } = project.json("share create --task T-1");
    const asked = [];
    context.on("request", (request) => asked.push(request.url()));
    await open(page, url);
    assert.equal(page.url(), `${address}/tasks/T-1`);
    const cookies = (await context.cookies()).map(({ secure, httpOnly, path }) => ({ secure, httpOnly, path }));
    assert.deepEqual(cookies, [{ secure: true, httpOnly: true, path: "/fairway/" }]);

    await connection(page, "live");
    project.run("fairway update T-1 --title 'Renamed behind the proxy'");
    await page.getByRole("heading", { name: "Renamed behind the proxy" }).waitFor();
    const links = await page.locator("a[href], form[action]").evaluateAll((all) => all.map((it) => it.href ?? it.action));
    assert.deepEqual([...asked, ...links].filter((target) => !target.startsWith(`${address}/`)), []);
    const get = (path) => page.evaluate((it) => fetch(it).then(async (reply) => [reply.status, await reply.text()]), path);
    assert.equal((await get("OTHER-1"))[0], 404);
    assert.deepEqual(await get("/another-site"), [200, ""], "the proxy echoes the cookies that the rest of the site gets");
    const [status, listed] = await get("../api/v1/tasks");
    assert.deepEqual([status, JSON.parse(listed).map((task) => task.id)], [200, ["T-1"]]);
    assert.ok(!(await page.content()).includes(token));

    project.run(`fairway share revoke ${id}`);
    await page.getByText("this share link was revoked on").waitFor();
    await assertNeverReloaded(page);
  });
}

test("behind a proxy that buffers the stream, the page polls", async (t) => {
  const { project, page } = await begin(t);
  const buffering = "proxy_ignore_headers X-Accel-Buffering; gzip on; gzip_types *; gzip_proxied any; access_log off;";
  await behindNginx(project, { adapt: (example) => example.replace("access_log off;", buffering) });
  await page.goto(project.json("share create").url);
  await connection(page, "polling");
  project.run(inReview("T-1"));
  await row(page, "T-1").waitFor();
  await page.locator("#connection", { hasText: "Polling" }).waitFor();
});

test("markup in a title is shown as text, on load and in an update", async (t) => {
  const { project, page } = await begin(t);
  const title = `<img src=x onerror="document.title=1"><b id="bold">&amp;`;
  project.run(inReview("T-1", title));
  await page.goto((await project.serve()).url);
  project.run(inReview("T-2", title));
  await row(page, "T-2").waitFor();
  assert.deepEqual(await page.locator("[data-row] .task").allTextContents(), [`T-1 ${title}`, `T-2 ${title}`]);
  assert.equal(await page.locator("#bold, main img").count(), 0);
});

test("a task's link shows that task alone, and revoking it clears the open page", async (t) => {
  const { project, page } = await begin(t);
  project.run(`${inReview("T-1")}; ${inReview("OTHER-1")}`);
  const [{ url }, { token, id }] = [await project.serve("--shared"), project.json("share create --task T-1")];
  await open(page, `${url}/s/${token}`);
  assert.equal(page.url(), `${url}/tasks/T-1`);
  assert.equal(await page.evaluate(() => document.cookie), "");
  await connection(page, "live");
  project.run(`${inReview("OTHER-2")}; fairway record review T-1 --reviewer ops --verdict approve`);
  await page.locator("#standing").getByText("Approved", { exact: true }).waitFor();
  assert.doesNotMatch(await page.content(), /OTHER/);

  project.run(`fairway share revoke ${id}`);
  await page.getByRole("heading", { name: "A share link is needed" }).waitFor();
  assert.doesNotMatch(await page.content(), /T-1/);
  await assertNeverReloaded(page);
});

test("a link that expires clears the open page", async (t) => {
  const { project, page } = await begin(t);
  project.run(inReview("T-1"));
  const { url } = await project.serve("--shared");
  // On a slow machine a short link can expire before its page is open.
  for (let seconds = 3; !(await row(page, "T-1").isVisible()); seconds *= 2) {
    await open(page, `${url}/s/${project.json(`share create --expires ${seconds}s`).token}`);
  }
  await page.getByText("this share link expired on").waitFor();
  await page.reload();
  await page.getByText("this share link expired on").waitFor();
  assert.doesNotMatch(await page.content(), /T-1/);
});

test("a link that is opened while the database is away goes to its page afterwards", async (t) => {
  const { project, page } = await begin(t);
  project.run(inReview("T-1"));
  const [{ url }, { token }] = [await project.serve("--shared"), project.json("share create --task T-1")];
  project.run("mv .fairway/state.db away.db");
  await page.goto(`${url}/s/${token}`);
  await page.getByRole("heading", { name: "The database is away" }).waitFor();
  project.run("mv away.db .fairway/state.db");
  await page.waitForURL(`${url}/tasks/T-1`);
  await page.getByRole("link", { name: "Board", exact: true }).click();
  await page.waitForURL(`${url}/board`);
});

test("keys move between rows, copy, search, open and explain themselves", async (t) => {
  const { project, page } = await begin(t, "", { permissions: ["clipboard-read", "clipboard-write"] });
  project.run(`${inReview("T-1")}; ${toldOfReview("T-2")}`);
  await page.goto((await project.serve()).url);
  const untold = page.locator("[data-row]", { hasText: "first start an agent for ops" });
  await untold.waitFor();
  assert.equal(await untold.locator("code, button").count(), 0, "a report of something done by hand is not to be copied");
  for (const key of "jjkjc") await page.keyboard.press(key);
  await page.locator("#spoken", { hasText: "Copied" }).waitFor({ state: "attached" });
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), project.json("wait list")[1].suggested_command);
  await page.keyboard.press("?");
  await page.getByRole("heading", { name: "Keyboard shortcuts" }).waitFor();
  await page.keyboard.press("Escape");
  await page.keyboard.press("Enter");
  await page.waitForURL("**/tasks/T-2");

  await page.keyboard.press("t");
  await page.keyboard.press("/");
  await page.keyboard.type("t-1\n");
  await page.waitForURL("**/board?q=t-1");
  assert.deepEqual(await page.locator("[data-row] .id").allTextContents(), ["T-1"]);
  assert.equal(await page.locator("html").getAttribute("data-theme"), "dark");
});

test("times are local, with the exact one on hover", async (t) => {
  const { project, page } = await begin(t, "", { timezoneId: "Asia/Kolkata" });
  project.run(inReview("T-1"));
  await page.goto(`${(await project.serve()).url}/tasks/T-1`);
  const added = new Date(Date.parse(project.json("list")[0].created_at) + 5.5 * 3_600_000).toISOString();
  const time = page.locator("#details time");
  assert.match((await time.textContent()) ?? "", new RegExp(`${added.slice(11, 16)}$`));
  assert.match((await time.getAttribute("title")) ?? "", new RegExp(added.slice(11, 19)));
});

test("filters and links work without JavaScript", async (t) => {
  const { project, page } = await begin(t, "", { javaScriptEnabled: false });
  project.run(`${inReview("T-1", "Apples")}; ${inReview("T-2", "Pears")}`);
  await page.goto(`${(await project.serve()).url}/waits`);
  await page.locator("#search").fill("pears");
  await page.getByRole("button", { name: "Apply" }).click();
  await page.waitForURL("**/waits?q=pears*");
  await page.locator("[data-row] a").click();
  await page.getByRole("heading", { name: "Pears" }).waitFor();
  assert.equal(await page.getByRole("button", { name: "Copy the command" }).count(), 0);
});

describe("open pages", { concurrency: 3 }, () => tests.forEach(([name, body]) => it(name, body)));
