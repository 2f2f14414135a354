// nightkeep predicts what `edit` and `apply_patch` will do. Here OpenClaw's own tools do it, for comparison.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import test from "node:test";
import { resolveTyped } from "../../src/nightkeep/agents/openclaw/data/plugin/paths.js";

const CASES = 1500;
const LINES = [
  "",
  "",
  "## Shop",
  "- Rye",
  "- Rye flour",
  "  - spelt ",
  "- It’s 9–5",
  "- 面粉，盐",
  "- $& costs $1",
  "@@ odd",
];
const PREDICT = `
import json, sys
from nightkeep.errors import Refusal
from nightkeep.cli.openclaw.file_tools import edited, patched
def predict(text, params):
    try:
        if "edits" in params:
            return edited(text, params["edits"])
        return patched(params["input"], {"M.md": "M.md"}, lambda _: text)["M.md"]
    except Refusal:
        return None
json.dump([predict(case["text"], case["params"]) for case in json.load(sys.stdin)], sys.stdout)
`;

let seed = 7;
function below(limit) {
  seed = (seed * 48271) % 2147483647;
  return seed % limit;
}
const pick = (items) => items[below(items.length)];
const some = (most, make) => Array.from({ length: 1 + below(most) }, make);
const retyped = (text) => (below(4) ? text : text.replace("’", "'").replace("–", "-"));

function someLines(lines) {
  const start = below(lines.length);
  return lines.slice(start, start + 1 + below(3));
}

function makeCase() {
  const lines = some(9, (_, n) => (below(2) ? pick(LINES) : `- fact ${n}`));
  const end = pick(["\n", "\n", "\r\n"]);
  const text = pick(["", "", "\ufeff"]) + lines.join(end) + pick([end, end, ""]);
  if (below(2)) {
    const edit = () => ({
      oldText: retyped(someLines(lines).join("\n")),
      newText: pick(LINES) + pick(["", "\n- new"]),
    });
    return { text, tool: "edit", params: { path: "M.md", edits: some(2, edit) } };
  }
  const hunk = () => [
    below(4) ? "@@" : `@@ ${pick(lines)}`,
    ...(below(5) ? someLines(lines) : []).map((line) => pick([" ", "-"]) + retyped(below(6) ? line : line.trim())),
    ...pick([[], ["+- new"], ["+", "+- new"], [""]]),
    ...(below(8) ? [] : ["*** End of File"]),
  ];
  const input = ["*** Begin Patch", "*** Update File: M.md", ...some(2, hunk).flat(), "*** End Patch"].join("\n");
  return { text, tool: "apply_patch", params: { input } };
}

async function openClawsTools(folder) {
  const dist = path.join(process.env.OPENCLAW_PACKAGE, "dist");
  const name = fs.readdirSync(dist).find((file) => file.startsWith("core-coding-tools-"));
  const exported = Object.values(await import(path.join(dist, name)));
  return exported.find((value) => value.name === "createCoreCodingTools")({
    codingRoot: folder,
    containmentRoot: folder,
    includeBaseCodingTools: true,
    applyPatchEnabled: true,
    applyPatchWorkspaceOnly: false,
    shellTools: "patch-only",
  });
}

test("each prediction is what OpenClaw's tool writes, and few good calls go unpredicted", async (t) => {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "tools-"));
  const file = path.join(folder, "M.md");
  const tools = await openClawsTools(folder);
  const cases = Array.from({ length: CASES }, makeCase);
  const predicted = JSON.parse(execFileSync("python", ["-c", PREDICT], { input: JSON.stringify(cases) }));
  const counts = { applied: 0, unpredicted: 0, sameBytes: 0 };
  for (const [n, { text, tool, params }] of cases.entries()) {
    fs.writeFileSync(file, text);
    await tools
      .find(({ name }) => name === tool)
      .execute("call", params)
      .catch(() => {});
    const written = fs.readFileSync(file, "utf8");
    if (written === text) continue;
    counts.applied++;
    if (predicted[n] === null) {
      counts.unpredicted++;
      continue;
    }
    const linesOf = (whole) => whole.replaceAll("\r\n", "\n").trimEnd();
    assert.equal(linesOf(predicted[n]), linesOf(written), JSON.stringify(cases[n]));
    if (predicted[n] === written) counts.sameBytes++;
  }
  t.diagnostic(JSON.stringify(counts));
  assert.ok(counts.applied > CASES / 3 && counts.unpredicted < counts.applied / 50, JSON.stringify(counts));
});

test("each spelling of a path leads where OpenClaw's tool writes", async () => {
  const folder = fs.mkdtempSync(path.join(os.homedir(), "paths-"));
  const cwd = path.join(folder, "app");
  fs.mkdirSync(path.join(cwd, "@scope"), { recursive: true });
  const tools = await openClawsTools(cwd);
  const whole = path.join(folder, "M.md");
  const plain = ["M.md", "../M.md", "scope/M.md", "other/M.md", "@M.md", whole, `~/${path.basename(folder)}/M.md`];
  const odd = [`file://${whole}`, `file://localhost${whole}`, "file://mill/M.md", "M.md</arg_value>>", "~M.md"];
  for (const typed of [...plain, ...odd].flatMap((name) => [name, `@${name}`])) {
    const input = `*** Begin Patch\n*** Add File: ${typed}\n+x\n*** End Patch`;
    for (const [tool, params] of Object.entries({ write: { path: typed, content: "x" }, apply_patch: { input } })) {
      const predicted = resolveTyped(tool, typed, cwd);
      await tools.find(({ name }) => name === tool).execute("call", params);
      assert.ok(fs.existsSync(predicted), `${tool} ${typed}`);
      fs.rmSync(predicted);
    }
  }
});
