import assert from "node:assert/strict";
import { after, test } from "node:test";
import axe from "axe-core";
import { launch, visitor } from "./project.mjs";
import { PAGES, story } from "./story.mjs";

const [project, browser] = [story(), await launch()];
after(() => Promise.all([project.remove(), browser.close()]));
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
