// Draws docs/dashboard.png. Given a folder, it draws every page there instead, in both themes and at both widths.
import { join } from "node:path";
import { eventually, launch, repository, visitor } from "./project.mjs";
import { PAGES, story } from "./story.mjs";

const folder = process.argv[2];
const [project, browser] = [story(), await launch()];
try {
  project.start("fairway-watcher", ["run", "--send"]).stdout.resume();
  const { url } = await project.serve();
  const wasWoken = (/** @type {any} */ wait) => wait.last_wake_attempt_at;
  await eventually("the wakes", () => project.json("wait list --stale").every(wasWoken));

  /** @type {(path: string, colorScheme: "light" | "dark", width: number, file: string) => Promise<void>} */
  const draw = async (path, colorScheme, width, file) => {
    const context = await visitor(browser, { colorScheme, viewport: { width, height: 900 }, deviceScaleFactor: folder ? 1 : 1.5 });
    const page = await context.newPage();
    await page.goto(`${url}/${path}`);
    await page.locator("html[data-connection=live]").waitFor();
    await page.screenshot({ path: file, fullPage: Boolean(folder) });
    await context.close();
  };

  if (!folder) await draw("", "light", 1360, join(repository, "docs/dashboard.png"));
  for (const path of folder ? PAGES : []) {
    for (const theme of /** @type {const} */ (["light", "dark"])) {
      for (const width of [1360, 390]) {
        await draw(path, theme, width, join(folder, `${path.replaceAll(/\W/g, "-") || "attention"}-${theme}-${width}.png`));
      }
    }
  }
} finally {
  await Promise.all([project.remove(), browser.close()]);
}
