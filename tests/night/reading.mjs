// How the model reads: it finds the steps in a prompt or an answer. It knows no tool and no command but git.

/** @typedef {{prose: string, tool?: string, arguments?: object, shell?: string, then?: Step}} Step `prose` is what goes with the action. */

/** The JSON object that starts at `start`, and where it ends. */
function objectAt(text, start) {
  for (let end = text.indexOf("}", start); end >= 0; end = text.indexOf("}", end + 1)) {
    try {
      return [JSON.parse(text.slice(start, end + 1)), end + 1];
    } catch {
      continue;
    }
  }
  return [undefined, start];
}

export const jsonIn = (text) => (/^\s*\{/m.test(text) ? objectAt(text, text.search(/^\s*\{/m))[0] : undefined);

export class Reader {
  /** It takes for a program whatever its instructions call a command. */
  constructor(instructions) {
    this.instructions = instructions;
    const programs = ["git", ...[...instructions.matchAll(/`(\w+)` command/g)].map(([, name]) => name)];
    this.command = new RegExp(`(?<![\\w/.-])(?:${programs.join("|")}) (?:'[^']*'|[^\`,;\\n'](?!\\s\\(|(?<=\\.)(?:\\s|$)))+[^\\s\`,;.]?`);
  }

  /** @returns {Step} */
  sentence(text) {
    const call = text.match(/tool (\w+) with (?=\{)/);
    if (call) {
      const [args, end] = objectAt(text, call.index + call[0].length);
      return { prose: `${text.slice(0, call.index)} ${text.slice(end)}`, tool: call[1], arguments: args };
    }
    const shell = text.match(this.command)?.[0];
    return { prose: shell ? text.replace(shell, " ") : text, shell };
  }

  /** The numbered lines of a prompt, or else the lines of its list that name something to do. */
  prompt(text) {
    const lines = (pattern) => [...text.matchAll(pattern)].map(([, line]) => this.sentence(line));
    const numbered = lines(/^\d+\. (.*)$/gm);
    return numbered.length ? numbered : lines(/^- .*?: (.*)$/gm).filter((step) => step.tool ?? step.shell);
  }

  /** What an answer says to do next, if anything. */
  next(answer) {
    const json = jsonIn(answer);
    if (json?.error) return json.error.hint && this.sentence(json.error.hint);
    const ofJson = (step) => step && { ...step, prose: step.do_first ?? "", then: ofJson(step.then) };
    if (json) return ofJson(json.next_step ?? json.items?.[0]?.next_step);

    const labelled = (label) => answer.match(new RegExp(`^(?:Output: )?${label}: +(.*)$`, "m"))?.[1];
    const [first, next, then] = ["first", "next|hint", "then"].map((label) => labelled(`(?:${label})`));
    let step = next && this.sentence(next);
    // A command may be set in under the words that it belongs to.
    const below = answer.match(/^(?: +first (.*), then:\n)? +(?:\$ )?(\S.*)$/gm)?.map((lines) => this.sentence(lines.replace("\n", " ")));
    if (!step?.shell && !step?.tool) step = below?.find((step) => step.shell);
    return step && { ...step, prose: `${first ?? ""} ${step.prose}`, then: then && this.sentence(then) };
  }

  /** How its instructions say to put a question to a person. */
  question(text, hasTool) {
    const how = this.instructions.match(/ask a person,([^]*?)(?:\n- |\n\n|$)/i)?.[1] ?? "";
    const [, tool, argument] = how.match(/call `(\w+)` with an? `(\w+)`/) ?? [];
    if (tool && hasTool(tool)) return { prose: "", tool, arguments: { [argument]: text } };
    const { shell } = this.sentence(how.replaceAll(/\s+/g, " "));
    return shell && { prose: "", shell: shell.replace(/\b(QUESTION|TEXT)\b/, `'${text}'`) };
  }
}
