// Draws an agent's input box in a terminal, and records what reaches it.
//
//   node stand-in-agent.mjs PREFIX MODE
//
// Every byte read goes to PREFIX.bytes, and each submitted line to PREFIX.submitted. MODE is `idle`, `dialog`,
// `swallow` (the first Enter is lost) or `deaf` (every Enter is). Ctrl-U clears the line, and Ctrl-D exits.
import { appendFileSync } from "node:fs";

const [prefix, mode] = process.argv.slice(2);
const rule = "─".repeat(20);
let entersToLose = { swallow: 1, deaf: Infinity }[mode] ?? 0;
let typed = "";

function draw() {
  const rows = typed.match(/.{1,60}/g) ?? [];
  const box = `${rule}\r\n❯ ${rows.join("\r\n  ")}\x1b7\r\n${rule}\x1b8`;
  process.stdout.write(`\x1b[2J\x1b[H${mode === "dialog" ? "Do you want to proceed?\r\n ❯ 1. Yes\r\n   2. No" : box}`);
}

/** @param {string} input */
function take(input) {
  appendFileSync(`${prefix}.bytes`, input);
  for (const key of input.replaceAll(/\x1b\[20[01]~/g, "")) {
    if (key === "\x04") process.exit();
    else if (key === "\x15") typed = "";
    else if (key !== "\r") typed += key;
    else if (typed && entersToLose-- <= 0) {
      appendFileSync(`${prefix}.submitted`, `${typed}\n`);
      typed = "";
    }
  }
  draw();
}

process.stdin.setRawMode(true).setEncoding("utf8").on("data", take);
process.stdout.write("\x1b[?2004h");
draw();
