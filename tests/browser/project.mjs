// A scratch project with the real binaries, and a real Chromium to look at it.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

export const repository = fileURLToPath(new URL("../..", import.meta.url));
const binaries = resolve(process.env.FAIRWAY_BINARIES ?? join(repository, "target/debug"));

/** How long to wait for something that should happen. Only a failing test waits it out. */
export const PATIENCE = 90_000;

/**
 * Asks until `attempt` says yes.
 * @param {string} what
 * @param {() => unknown} attempt
 */
export async function eventually(what, attempt) {
  for (const started = Date.now(); !(await attempt()); await sleep(50)) {
    if (Date.now() - started > PATIENCE) throw new Error(`gave up waiting for ${what}`);
  }
}

/** A port in TIME_WAIT: for a minute the kernel hands it to nobody, while a server that names it can still bind it. */
export async function reservedPort() {
  const server = createServer((socket) => socket.end());
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  await once(connect(port, "127.0.0.1").resume(), "close");
  await once(server.close(), "close");
  return port;
}

/** @param {import("node:child_process").ChildProcess} child */
export async function stop(child) {
  if (child.exitCode !== null || child.signalCode !== null) return;
  child.kill();
  await once(child, "exit");
}

export class Project {
  root = mkdtempSync(join(tmpdir(), "fairway-browser-"));
  /** @type {import("node:child_process").ChildProcess[]} */
  children = [];
  options = {
    cwd: this.root,
    env: {
      PATH: [binaries, process.env.PATH, "/usr/sbin"].join(delimiter),
      HOME: this.root,
      USER: "tester",
      TZ: "UTC",
      GIT_CEILING_DIRECTORIES: tmpdir(),
    },
  };

  /** @param {string} config */
  constructor(config) {
    mkdirSync(join(this.root, ".fairway"));
    this.configure(config);
    this.run("fairway init");
  }

  /** @param {string} config */
  configure(config) {
    writeFileSync(join(this.root, ".fairway/config.toml"), config);
  }

  /**
   * @param {string} script Shell commands, all of which must succeed.
   * @param {string} [ago] Runs them that long ago, such as `3h`.
   */
  run(script, ago) {
    const earlier = ago ? [join(repository, "tests/faketime"), "--exclude-monotonic", "-f", `-${ago}`] : [];
    const [program, ...words] = [...earlier, "sh", "-ec", script];
    return execFileSync(program, words, { ...this.options, encoding: "utf8", stdio: ["ignore", "pipe", "pipe"] });
  }

  /** @param {string} command */
  json(command) {
    return JSON.parse(this.run(`fairway ${command} --json`));
  }

  /**
   * @param {string} program
   * @param {string[]} words
   */
  start(program, words) {
    const child = spawn(program, words, { ...this.options, stdio: ["ignore", "pipe", "inherit"] });
    this.children.push(child);
    return child;
  }

  /** @param {string[]} flags */
  async serve(...flags) {
    const listen = flags.includes("--listen") ? [] : ["--listen", "127.0.0.1:0"];
    const child = this.start("fairway-dashboard", ["--json", "--keep-alive", "1s", ...listen, ...flags]);
    for await (const line of createInterface(child.stdout)) {
      return { child, url: /** @type {string} */ (JSON.parse(line).url) };
    }
    throw new Error("the dashboard did not start");
  }

  async remove() {
    await Promise.all(this.children.map(stop));
    rmSync(this.root, { recursive: true, force: true });
  }
}

export function launch() {
  const executablePath = process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"], timeout: PATIENCE });
}

/**
 * A browser profile of its own.
 * @param {import("playwright-core").Browser} browser
 * @param {import("playwright-core").BrowserContextOptions} [options]
 */
export async function visitor(browser, options) {
  const context = await browser.newContext({ locale: "en-GB", timezoneId: "Europe/Berlin", ...options });
  context.setDefaultTimeout(PATIENCE);
  return context;
}
