// Keeps a server-rendered page up to date, and adds local times, copying and keys. Pages work without it.
"use strict";

(() => {
  const html = document.documentElement;
  const POLL_MS = 3000;
  const FETCH_TIMEOUT_MS = 8000;
  const GREETING_MS = 3000;
  const LONGEST_GAP_MS = 60_000;

  /**
   * @param {string} selector
   * @param {ParentNode} [within]
   * @returns {HTMLElement[]}
   */
  const all = (selector, within = document) => /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);

  // Times

  const exact = new Intl.DateTimeFormat(undefined, { dateStyle: "full", timeStyle: "long" });
  const clock = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" });
  /** How far the server's clock is ahead of this one. Ages follow the server's, as staleness does. */
  let skew = 0;

  /** @param {number} ms */
  function rough(ms) {
    const seconds = Math.floor(Math.max(ms, 0) / 1000);
    if (seconds < 60) return `${seconds}s`;
    if (seconds < 3600) return `${Math.floor(seconds / 60)}m`;
    return seconds < 172_800 ? `${Math.floor(seconds / 3600)}h` : `${Math.floor(seconds / 86_400)}d`;
  }

  /** @param {ParentNode} page */
  function showTimes(page) {
    for (const time of all("time[datetime]", page)) {
      const then = Date.parse(time.getAttribute("datetime") ?? "");
      const age = Date.now() + skew - then;
      const relative = age >= 0 ? `${rough(age)} ago` : `in ${rough(-age)}`;
      const text = time.dataset.as === "clock" ? clock.format(then) : time.dataset.as === "age" ? rough(age) : relative;
      if (time.firstChild && time.firstChild.nodeValue !== text) time.firstChild.nodeValue = text;
    }
  }

  /** @param {Document} page */
  function localise(page) {
    const ahead = Date.parse(page.body.dataset.now ?? "") - Date.now();
    skew = Math.abs(ahead) > 5000 ? ahead : 0;
    for (const time of all("time[datetime]", page)) time.title = exact.format(Date.parse(time.getAttribute("datetime") ?? ""));
    showTimes(page);
  }

  // Patching

  /**
   * Makes `node` like `fresh` and touches nothing else, so that scroll, focus and selection stay.
   * @param {Node} node
   * @param {Node} fresh
   */
  function patch(node, fresh) {
    if (node.isEqualNode(fresh)) return;
    if (!(node instanceof Element && fresh instanceof Element)) {
      node.nodeValue = fresh.nodeValue;
      return;
    }
    if (node.hasAttribute("data-keep")) return;
    const viewers = (/** @type {string} */ name) => name === "open" || name === "data-copied";
    for (const name of node.getAttributeNames()) {
      if (!viewers(name) && !fresh.hasAttribute(name)) node.removeAttribute(name);
    }
    for (const { name, value } of fresh.attributes) {
      if (!viewers(name) && node.getAttribute(name) !== value) node.setAttribute(name, value);
    }
    patchChildren(node, fresh);
  }

  /**
   * @param {Element} parent
   * @param {Element} fresh
   */
  function patchChildren(parent, fresh) {
    const key = (/** @type {Node} */ node) => `${node.nodeName}#${node instanceof Element ? node.id : ""}`;
    const unused = Map.groupBy(parent.childNodes, key);
    const pairs = [...fresh.childNodes].map((wanted) => ({ wanted, held: unused.get(key(wanted))?.shift() }));
    for (const gone of [...unused.values()].flat()) gone.remove();
    let place = parent.firstChild;
    for (const { wanted, held } of pairs) {
      if (held) patch(held, wanted);
      // Moving a node would clear a selection in it, so the others move around that one.
      const anchored = held && getSelection()?.toString() && held.contains(getSelection()?.anchorNode ?? null);
      if (held === place || anchored) place = held?.nextSibling ?? null;
      else parent.insertBefore(held ?? wanted, place);
    }
  }

  /** Sets each menu to what the server says is applied. A browser would keep what was last picked. */
  function showChosen() {
    for (const option of document.querySelectorAll("option")) {
      if (option.defaultSelected && !option.selected) option.selected = true;
    }
  }

  /** @param {Document} page */
  function show(page) {
    const focused = document.activeElement;
    localise(page);
    document.title = page.title;
    patch(document.body, page.body);
    showChosen();
    if (focused instanceof HTMLElement && focused !== document.activeElement) {
      (focused.isConnected ? focused : document.getElementById(focused.id))?.focus({ preventScroll: true });
    }
  }

  // Staying up to date

  /** @type {EventSource | null} */
  let stream = null;
  let streaming = false;
  let current = true;
  let fetching = false;
  let wanted = false;
  let askedAt = Date.now();
  let confirmedAt = Date.now();
  /** When silence from the stream means that it is stalled, or that a proxy is holding it back. */
  let silentAt = Infinity;

  const keepAlive = () => Number(document.body.dataset.keepAlive);
  /** The least time between two refreshes, which is longer for a page that costs more. */
  const pace = () => Number(document.body.dataset.pace);

  function showConnection() {
    const state = !current ? "behind" : streaming ? "live" : "polling";
    html.dataset.connection = state;
    const labels = { live: "Live", polling: "Polling", behind: "Out of date" };
    for (const label of all("#connection")) if (label.textContent !== labels[state]) label.textContent = labels[state];
    for (const time of all("#behind time")) {
      time.setAttribute("datetime", new Date(confirmedAt + skew).toISOString());
      time.title = exact.format(confirmedAt);
    }
    showTimes(document);
  }

  async function refresh() {
    wanted = true;
    if (fetching) return;
    fetching = true;
    while (wanted) {
      wanted = false;
      askedAt = Date.now();
      try {
        const signal = AbortSignal.timeout(FETCH_TIMEOUT_MS + 5 * pace());
        const address = location.href;
        const reply = await fetch(address, { headers: { "fairway-refresh": "1" }, signal });
        const page = new DOMParser().parseFromString(await reply.text(), "text/html");
        // A proxy's error page has no such mark, and must not replace what the viewer is reading.
        current = page.body.dataset.now !== undefined;
        // A link that could not be opened at first now leads elsewhere, and that page's links are relative to it.
        if (current && reply.redirected) location.replace(reply.url);
        else if (current && address === location.href) show(page);
        else wanted ||= current;
      } catch {
        current = false;
      }
      if (current) confirmedAt = askedAt;
      showConnection();
      await new Promise((resume) => setTimeout(resume, Math.max(pace(), Date.now() - askedAt)));
    }
    fetching = false;
  }

  /** @param {{ name: string, projects?: string[] }} event One of the stream's, or `lost`. It may name the projects that changed. */
  function hear({ name, projects }) {
    const own = html.dataset.project;
    const news = own && projects && !projects.includes(own) ? "ping" : name;
    streaming = news === "refresh" || news === "ping";
    silentAt = Date.now() + (streaming ? 2 * keepAlive() + 1000 : POLL_MS);
    if (news === "ping" && current) confirmedAt = Date.now();
    else refresh();
    showConnection();
  }

  // Browsers allow six connections to a host, so one tab holds the stream for all: the last to claim it.
  // The tabs of all of a dashboard's projects share one too.
  const root = new URL(html.dataset.streamRoot ?? html.dataset.root ?? ".", location.href);
  const tabs = new BroadcastChannel(`fairway ${root}`);
  let myClaim = 0;

  function release() {
    stream?.close();
    stream = null;
  }

  function claim() {
    release();
    myClaim = Date.now() + Math.random();
    silentAt = Date.now() + GREETING_MS;
    tabs.postMessage(myClaim);
    stream = new EventSource(new URL("events?refresh=true", root));
    for (const name of ["refresh", "ping", "closed", "error"]) {
      stream.addEventListener(name, ({ data }) => {
        const news = { ...JSON.parse(data ?? "{}"), name: name === "error" ? "lost" : name };
        if (news.name === "lost" || news.name === "closed") release();
        tabs.postMessage(news);
        hear(news);
      });
    }
  }

  function tick() {
    if (Date.now() >= silentAt) {
      if (streaming) current = false;
      streaming = false;
      showConnection();
      claim();
      refresh();
    } else if (Date.now() - askedAt >= (streaming && current ? LONGEST_GAP_MS : POLL_MS)) {
      refresh();
    }
    if (!document.hidden) showTimes(document);
  }

  function followChanges() {
    tabs.addEventListener("message", ({ data }) => {
      if (data === "vacant") claim();
      else if (typeof data === "object") hear(data);
      else if (data > myClaim) release();
    });
    addEventListener("pagehide", () => {
      if (stream) tabs.postMessage("vacant");
      release();
    });
    addEventListener("pageshow", ({ persisted }) => persisted && claim());
    document.addEventListener("visibilitychange", () => !document.hidden && !stream && claim());
    setInterval(tick, 1000);
    claim();
  }

  // Filters

  /**
   * Applies a menu's choice without loading the page again, so that the menu keeps the focus.
   * @param {HTMLFormElement} form
   */
  function applyFilters(form) {
    const given = [...new FormData(form)].map(([name, value]) => [name, String(value)]).filter(([, value]) => value);
    history.pushState(null, "", `${location.pathname}${given.length ? "?" : ""}${new URLSearchParams(given)}`);
    refresh();
  }

  /** After Back or Forward. */
  function followAddress() {
    for (const form of document.forms) form.reset();
    const search = document.getElementById("search");
    if (search instanceof HTMLInputElement) search.value = new URLSearchParams(location.search).get("q") ?? "";
    refresh();
  }

  // Copying, themes and keys

  /** @param {Element | null | undefined} command */
  async function copy(command) {
    const code = command?.querySelector("code");
    if (!command || !code) return;
    let outcome = "Copied";
    try {
      await navigator.clipboard.writeText(code.textContent ?? "");
    } catch {
      // Plain HTTP has no clipboard, so the command is left selected.
      getSelection()?.selectAllChildren(code);
      outcome = "Selected";
    }
    command.setAttribute("data-copied", outcome);
    for (const spoken of all("#spoken")) spoken.textContent = outcome;
    setTimeout(() => command.removeAttribute("data-copied"), 1500);
  }

  function switchTheme() {
    const dark = html.dataset.theme ? html.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    html.dataset.theme = dark ? "light" : "dark";
    localStorage.setItem("fairway-theme", html.dataset.theme);
  }

  const focusedRow = () => document.activeElement?.closest("[data-row]");

  /** @param {1 | -1} step */
  function moveBy(step) {
    const rows = all("[data-row]").filter((row) => row.checkVisibility());
    const index = rows.findIndex((row) => row === focusedRow());
    rows[index < 0 ? 0 : index + step]?.focus();
  }

  /** @type {Record<string, () => unknown>} */
  const keys = {
    "/": () => all("input[type=search]")[0]?.focus(),
    "?": () => all("#help")[0]?.togglePopover(),
    j: () => moveBy(1),
    k: () => moveBy(-1),
    c: () => copy(focusedRow()?.querySelector(".command")),
    t: switchTheme,
    p: () => all("#switcher summary").forEach((menu) => (menu.focus(), menu.click())),
  };
  for (let place = 1; place <= 10; place++) keys[place % 10] = () => all("#sections a")[place - 1]?.click();

  document.addEventListener("keydown", (event) => {
    const { target, key } = event;
    if (!(target instanceof HTMLElement) || event.ctrlKey || event.metaKey || event.altKey) return;
    if (target.matches("input, select")) {
      if (key === "Escape") target.blur();
    } else if (key === "Enter" && target.matches("[data-row]")) {
      target.querySelector("a")?.click();
    } else if (Object.hasOwn(keys, key)) {
      event.preventDefault();
      keys[key]?.();
    }
  });

  document.addEventListener("click", ({ target }) => {
    if (!(target instanceof Element)) return;
    if (target.closest(".command button")) copy(target.closest(".command"));
    if (target.closest("#theme")) switchTheme();
    if (!target.closest("#switcher")) all("#switcher")[0]?.removeAttribute("open");
  });

  document.addEventListener("change", ({ target }) => {
    if (!(target instanceof HTMLSelectElement && target.form)) return;
    if (target.form.hasAttribute("action")) target.form.requestSubmit();
    else applyFilters(target.form);
  });

  addEventListener("popstate", followAddress);
  addEventListener("pageshow", ({ persisted }) => persisted && followAddress());

  document.addEventListener("DOMContentLoaded", () => {
    localise(document);
    followChanges();
  });

  // Before the first paint, so that nothing flashes.
  html.dataset.script = "";
  const theme = localStorage.getItem("fairway-theme");
  if (theme) html.dataset.theme = theme;
})();
