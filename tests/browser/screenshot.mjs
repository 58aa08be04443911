// Draws the README's picture. Given a folder, it also draws every page there, in both themes and at both widths.
import { join } from "node:path";
import { importEpic } from "./epic.mjs";
import { night } from "./night.mjs";
import { Project, eventually, launch, repository, visitor } from "./project.mjs";
import { PAGES, story } from "./story.mjs";

const folder = process.argv[2];
const WIDE = { width: 1360, height: 900 };
const PHONE = { width: 390, height: 844 };

const browser = await launch();
const page = await (await visitor(browser)).newPage();
/** @type {Project[]} */
const projects = [];
const kept = (/** @type {Project} */ project) => (projects.push(project), project);

/**
 * @param {import("playwright-core").Page} tab
 * @param {string} url
 */
async function open(tab, url) {
  await tab.goto(url);
  await tab.locator("html[data-connection=live]").waitFor();
}

/**
 * @param {string} prefix Of the files' names.
 * @param {string} url
 * @param {string[]} paths
 */
async function drawEach(prefix, url, paths) {
  for (const path of paths) {
    await open(page, `${url}/${path}`);
    for (const viewport of [WIDE, PHONE]) {
      await page.setViewportSize(viewport);
      for (const colorScheme of /** @type {const} */ (["light", "dark"])) {
        await page.emulateMedia({ colorScheme });
        const name = [prefix, path.replaceAll(/\W/g, "-") || "home", colorScheme, viewport.width].join("-");
        await page.screenshot({ path: join(folder, `${name}.png`), fullPage: true });
      }
    }
  }
}

/**
 * @param {Project} agents
 * @param {string} url Of its dashboard.
 */
async function drawEveryPage(agents, url) {
  await drawEach("night", url, ["agents"]);

  const [shop, empty] = [kept(story()), kept(new Project("[fairway]"))];
  shop.start("fairway-watcher", ["run", "--send"]).stdout.resume();
  await eventually("the wakes", () => shop.json("wait list --stale").every((/** @type {any} */ wait) => wait.last_wake_attempt_at));
  for (const [name, { root }] of Object.entries({ checkout: shop, payments: agents, website: empty })) {
    empty.run(`fairway project add ${root} --name ${name}`);
  }
  await drawEach("all", (await empty.serve("--all")).url, ["", "p/payments/agents"]);

  for (const features of [1, 20]) {
    const billing = kept(new Project("roles = [{ name = 'backend' }]"));
    importEpic(billing, features);
    await drawEach(`epic-of-${features * 10}`, (await billing.serve()).url, ["graph?epic=BILL-0", "graph?task=BILL-3"]);
  }

  await drawEach("story", (await shop.serve()).url, PAGES);
  await drawEach("empty", (await empty.serve()).url, [...PAGES.filter((path) => !/[/?]/.test(path)), "graph"]);

  const [{ url: shared }, link] = [await shop.serve("--shared"), shop.json("share create --track refunds").url];
  await open(page, shared + new URL(link).pathname);
  await drawEach("link", shared, ["", "graph", "tasks/PAY-11", "tracks/refunds"]);
}

try {
  const agents = kept(await night());
  const [{ url }, sharp] = [await agents.serve(), await (await visitor(browser, { viewport: WIDE, deviceScaleFactor: 1.5 })).newPage()];
  await open(sharp, `${url}/agents`);
  const height = await sharp.locator("#team").evaluate((team) => Math.floor(team.getBoundingClientRect().bottom) + 16);
  await sharp.screenshot({ path: join(repository, "docs/dashboard.png"), clip: { x: 0, y: 0, width: WIDE.width, height } });
  await sharp.close();
  if (folder) await drawEveryPage(agents, url);
} finally {
  await Promise.all([browser.close(), ...projects.map((project) => project.remove())]);
}
