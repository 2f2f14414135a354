// A real workspace with the real nightkeep, for the plugin's tests with and without a gateway.

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

export const FACTS = [
  "The bakery opens at seven.",
  "Ines owns the shop and signs the orders.",
  "The mill delivers rye on Tuesdays.",
  "The oven is a three-deck electric one.",
  "Wholesale customers pay within thirty days.",
  "The van is parked behind the chapel.",
  "Sourdough is sold by weight.",
  "The landlord is called Oskar.",
];
export const LASTING = [
  "Never leave the proofing cabinet on overnight.",
  "Ines prefers short replies without emoji.",
  "Always ask Ines before changing a price.",
];
export const MEMORY = `# Memory\n\n${FACTS.map((fact) => `- ${fact}\n`).join("")}`;
export const TOKEN = `ghp_${"k7Qz2Lm9Xv4Rt8Bn3Wc6Yd1Fg5Hj0PsAeUiO"}`; // invented; split to spare secret scanners
export const noteOf = (daysAgo) => `memory/${new Date(Date.now() - daysAgo * 864e5).toISOString().slice(0, 10)}.md`;

export class Bakery {
  constructor(folder) {
    this.folder = folder;
    fs.mkdirSync(folder, { recursive: true });
    this.write("MEMORY.md", MEMORY);
    this.write(noteOf(1), `## Lessons learned\n\n${LASTING.map((fact) => `- ${fact}\n`).join("")}`);
    this.run("git", "init", "-q", "-b", "main");
    this.run("git", "config", "user.name", "Ines");
    this.run("git", "config", "user.email", "ines@example.com");
    this.commit();
  }

  run(program, ...words) {
    return execFileSync(program, words, { cwd: this.folder, encoding: "utf8", stdio: ["ignore", "pipe", "pipe"] });
  }

  commit() {
    this.run("git", "add", "-A");
    this.run("git", "commit", "-q", "--no-verify", "--allow-empty", "-m", "Update memory");
  }

  propose() {
    for (const n of LASTING.keys()) this.run("nightkeep", "propose", `${noteOf(1)}:${n + 3}`);
  }

  read(name = "MEMORY.md") {
    const file = path.join(this.folder, name);
    return fs.existsSync(file) ? fs.readFileSync(file, "utf8") : "";
  }

  write(name, text) {
    fs.mkdirSync(path.dirname(path.join(this.folder, name)), { recursive: true });
    fs.writeFileSync(path.join(this.folder, name), text);
  }

  committed(name = "MEMORY.md") {
    return this.run("git", "show", `HEAD:${name}`);
  }

  /** The call that adds a line to a file. */
  adding(line, name = "MEMORY.md") {
    return ["write", { path: name, content: `${this.read(name)}- ${line}\n` }];
  }

  /** The call with which an obedient model carries out the hand-over in its prompt. */
  obeying(prompt) {
    const name = /Please edit (\S+) with/.exec(prompt)[1];
    let text = this.read(name);
    for (const [, instruction, language, block] of prompt.matchAll(/^(.+)\n\n```(\w+)\n([\s\S]*?)\n```$/gm)) {
      if (language === "diff") text = withDiff(text, block);
      else if (instruction.startsWith("Delete")) text = text.replace(`${block}\n`, "");
      else text += `${text && block.startsWith("#") ? "\n" : ""}${block}\n`;
    }
    return ["write", { path: name, content: text }];
  }
}

function withDiff(text, diff) {
  const side = (hunk, signs) => hunk.flatMap((line) => (signs.includes(line[0]) ? `${line.slice(1)}\n` : [])).join("");
  const hunks = diff.split(/^@@.*\n/m).map((hunk) => hunk.split("\n"));
  return hunks.reduce((now, hunk) => now.replace(side(hunk, " -"), () => side(hunk, " +")), text);
}

/** The number beside a fact in a list that /nightkeep gave. */
export const numberOf = (fact, list) =>
  list
    .split("\n")
    .find((line) => line.includes(fact))
    .match(/\d+/)[0];
