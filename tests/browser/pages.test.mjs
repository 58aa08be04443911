import assert from "node:assert/strict";
import { after, test } from "node:test";
import axe from "axe-core";
import { launch, visitor } from "./project.mjs";
import { PAGES, story } from "./story.mjs";

const [project, browser] = [story(), await launch()];
after(() => Promise.all([project.remove(), browser.close()]));
const endless = `https://example.com/${"x".repeat(300)}`;
const hebrew = "שלום, API עולם!";
project.run(`
  fairway add LONG-1 --role ui --title '${hebrew}'; fairway add LONG-2 --role ui --title ${endless}
  fairway set-status LONG-2 blocked --reason '${endless} \`${endless}\`'
  fairway live-window record LONG-2 --phase packet_ready --command ${endless} --next-action ${endless} --artifact ${endless}
  fairway memory update --track refunds --task LONG-1 --task LONG-2 --purpose ${endless} --blocker '\`${endless}\`' --decision '${hebrew}'`);
const { url } = await project.serve();

for (const [colorScheme, width] of /** @type {const} */ ([["light", 1280], ["dark", 360]])) {
  test(`every page is accessible, fits and keeps to its own host: ${colorScheme}, ${width} px`, async () => {
    const page = await (await visitor(browser, { colorScheme, viewport: { width, height: 800 } })).newPage();
    /** @type {string[]} */
    const faults = [];
    page.on("pageerror", (error) => faults.push(`${page.url()}: ${error}`));
    page.on("console", (line) => line.text().includes("Content Security Policy") && faults.push(line.text()));
    page.on("request", (request) => request.url().startsWith(url) || faults.push(`a request to ${request.url()}`));
    for (const path of PAGES) {
      await page.goto(`${url}/${path}`);
      await page.evaluate(axe.source);
      /** @type {import("axe-core").AxeResults} */
      const { violations } = await page.evaluate("axe.run({ resultTypes: ['violations'], preload: false })");
      for (const { id, impact, nodes } of violations) {
        if (impact === "serious" || impact === "critical") faults.push(`/${path}: ${id} at ${nodes[0]?.html}`);
      }
      if (await page.evaluate(() => document.documentElement.scrollWidth > innerWidth)) faults.push(`/${path} is too wide`);
    }
    assert.deepEqual(faults, []);
  });
}

/** @param {number} width */
const tab = async (width) => (await visitor(browser, { viewport: { width, height: 500 } })).newPage();

test("a menu filters in place and keeps the focus, and after Back every control matches the address", async () => {
  const page = await tab(1280);
  const [state, search, count] = [page.locator("#filter-state"), page.locator("#search"), page.locator(".heading p")];
  await page.goto(`${url}/waits`);
  const everything = (await count.textContent()) ?? "";
  const isUnfiltered = async () => {
    await page.waitForURL(`${url}/waits`);
    await count.getByText(everything).waitFor();
    assert.deepEqual([await state.inputValue(), await search.inputValue()], ["", ""]);
  };
  await state.focus();
  await page.keyboard.press("ArrowDown");
  await page.waitForURL("**/waits?state=question");
  await count.getByText("1 wait", { exact: true }).waitFor();
  assert.deepEqual([await page.evaluate(() => document.activeElement?.id), await state.inputValue()], ["filter-state", "question"]);
  await page.goBack();
  await isUnfiltered();

  await search.fill("refund");
  await search.press("Enter");
  await page.waitForURL("**/waits?q=refund*");
  await page.goBack();
  await isUnfiltered();
});

test("going back with Shift+Tab never leaves the focus under the bar", async () => {
  const page = await tab(1280);
  await page.goto(`${url}/waits`);
  await page.locator("#content a").last().focus();
  for (let step = 0; step < 12; step++) {
    await page.keyboard.press("Shift+Tab");
    const top = await page.evaluate(() => document.activeElement?.getBoundingClientRect().top);
    assert.ok(Number(top) >= Number((await page.locator(".bar").boundingBox())?.height), `the focus is at ${top}`);
  }
});

test("no tile is alone on its line, and the bar fits, at any width", async () => {
  const page = await tab(1280);
  await page.goto(url);
  for (const width of [360, 700, 900, 1101, 1180, 1241, 1400]) {
    await page.setViewportSize({ width, height: 500 });
    const tops = await page.locator(".tile").evaluateAll((tiles) => tiles.map((tile) => tile.getBoundingClientRect().top));
    assert.equal(tops.at(-1), tops.at(-2), `at ${width} px`);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `at ${width} px`);
  }
});

test("right-to-left text ends on its left", async () => {
  const page = await tab(1280);
  await page.goto(`${url}/tracks/refunds`);
  for (const place of ["#tasks", "#decision"]) {
    const [first, last] = await page.locator(place).getByText(hebrew).evaluate((element) =>
      [0, (element.textContent ?? "").length - 1].map((offset) => {
        const range = new Range();
        range.setStart(element.firstChild ?? element, offset);
        range.setEnd(element.firstChild ?? element, offset + 1);
        return range.getBoundingClientRect().left;
      }),
    );
    assert.ok(Number(last) < Number(first), place);
  }
});

test("the agents, the graph and a task's standing follow a change in place", async () => {
  const context = await visitor(browser);
  /** @param {string} path */
  const open = async (path) => {
    const page = await context.newPage();
    await page.goto(`${url}/${path}`);
    await page.locator("html[data-connection=live]").waitFor();
    return page;
  };
  const [agents, graph, task] = [await open("agents"), await open("graph?task=PAY-14"), await open("tasks/WEB-7")];
  project.run(`
    fairway add NEW-1 --role ops --title "Announce refunds" --dependencies PAY-14
    fairway session upsert --id newcomer --role security --worktree /work/audit
    fairway record evidence WEB-7 --command-text "make test" --result pass`);
  await agents.locator("#team").getByText("security 1").waitFor();
  await graph.locator("#node-NEW-1").getByText("Announce refunds").waitFor();
  await task.locator("#standing").getByText("Passed").waitFor();
  await context.close();
});
