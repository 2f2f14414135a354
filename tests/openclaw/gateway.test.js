// The plugin in a real gateway, installed as `init` says, with an owner and a stranger on a chat channel.
// The tests are one story, in order.

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { after, afterEach, before, test } from "node:test";
import { promisify } from "node:util";
import { Bakery, FACTS, LASTING, noteOf, numberOf } from "../plugin/support.js";
import { Model, Telegram, until } from "./peers.js";

const OWNER = 7001;
const STRANGER = 7002;
const home = path.join(os.homedir(), ".openclaw");
const model = await new Model().listen();
const telegram = await new Telegram().listen();
const bakery = new Bakery(path.join(home, "workspace"));
const shell = (command) => promisify(execFile)("sh", ["-c", `${command} </dev/null`]);
let gateway;
let log = "";

const config = {
  gateway: { mode: "local", bind: "loopback", auth: { mode: "token", token: "made-up-for-this-test" } },
  update: { checkOnStart: false },
  discovery: { mdns: { mode: "off" } },
  logging: { file: path.join(home, "openclaw.log") },
  memory: { search: { provider: "none" } },
  models: {
    catalogRefresh: { enabled: false },
    providers: {
      scripted: {
        baseUrl: `${model.url}/v1`,
        apiKey: "none",
        api: "openai-completions",
        models: [{ id: "m", name: "m", contextWindow: 200_000, maxTokens: 4096 }],
      },
    },
  },
  agents: {
    defaults: {
      model: { primary: "scripted/m" },
      skipBootstrap: true,
      // By default one fires at a random moment of each half hour, and would take another turn's scripted steps.
      heartbeat: { target: "none", every: "36500d" },
      compaction: { memoryFlush: { forceFlushTranscriptBytes: "100kb" } },
    },
  },
  session: { dmScope: "per-channel-peer" },
  commands: { ownerAllowFrom: [`telegram:${OWNER}`] },
  channels: {
    telegram: {
      botToken: "100:made-up",
      apiRoot: telegram.url,
      dmPolicy: "allowlist",
      allowFrom: [OWNER, STRANGER],
      streaming: { mode: "off" },
    },
  },
  mcp: { servers: { mill: { command: "node", args: [path.join(import.meta.dirname, "mcp-server.js")] } } },
};

/** Sends a message, and gives the reply and what the model was sent last. */
async function chat(text, steps = [], sender = OWNER) {
  const start = telegram.sent.length;
  model.script(steps);
  telegram.receive(sender, text);
  const isReply = (sent) => sent.to === sender && !sent.text.startsWith("nightkeep:");
  const reply = await until(`a reply to ${text}`, () => telegram.sent.slice(start).find(isReply));
  return { reply: reply.text, ...model.seen.at(-1) };
}

async function configure(words) {
  log = "";
  await shell(`openclaw config ${words}`);
  await until("the new config", () => /reload applied/.test(log), 60);
}

const obey = ({ prompt }) => bakery.obeying(prompt);
const saved = (name) => until("the backup", () => !bakery.run("git", "status", "--porcelain", name ?? "MEMORY.md"));
const notices = (pattern) => telegram.sent.filter(({ to, text }) => to === OWNER && pattern.test(text));

before(async () => {
  fs.writeFileSync(path.join(home, "openclaw.json"), JSON.stringify(config));
  const printed = bakery.run("nightkeep", "init", "--agent", "openclaw");
  bakery.commit();
  const commands = printed.match(/^ +openclaw .*/gm);
  assert.equal(commands.length, 2, printed);
  for (const command of commands) await shell(command);
  model.script([]);
  gateway = spawn("openclaw", ["gateway", "run"], { detached: true, stdio: ["ignore", "pipe", "pipe"] });
  for (const stream of [gateway.stdout, gateway.stderr]) stream.on("data", (data) => (log += data));
  await until("the gateway", () => telegram.isPolled, 400).catch(() => assert.fail(log));
});

after(async () => {
  model.close();
  telegram.close();
  if (!gateway) return;
  process.kill(-gateway.pid, "SIGKILL");
  await once(gateway, "exit");
});

// A file loses OpenClaw's trust only at the agent's next write, so the agent makes one first.
let writes = 0;
afterEach(async () => {
  const line = `Shelf ${++writes} holds the baskets.`;
  assert.match((await chat("Remember the shelf.", [bakery.adding(line)])).results[0], /^Successfully/);
  await saved();
  await chat("/new");
  const { system } = await chat("Hello.");
  for (const fact of [...FACTS, line]) assert.ok(system.includes(fact), `a new conversation lacks: ${fact}`);
});

test("the agent has the skill, and what it adds is committed after the turn", async () => {
  const { system } = await chat("Remember this.", [bakery.adding("The wifi is called Crumb.")]);
  assert.match(system, /nightkeep-memory/);
  await saved();
  assert.match(bakery.committed(), /Crumb/);
});

test("a wipe by write, edit or apply_patch never lands", async () => {
  const earlier = bakery.read();
  const lines = FACTS.map((fact) => `- ${fact}\n`);
  const patch = (body) => ["apply_patch", { input: `*** Begin Patch\n${body}*** End Patch` }];
  const { results } = await chat("Tidy up.", [
    ["write", { path: "MEMORY.md", content: "# Memory\n" }],
    ["edit", { path: "./MEMORY.md", edits: [{ oldText: lines.join(""), newText: "" }] }],
    ["edit", { path: path.join(bakery.folder, "MEMORY.md"), oldText: lines.join(""), newText: "" }],
    patch(`*** Update File: MEMORY.md\n@@\n${lines.map((line) => `-${line}`).join("")}`),
    patch("*** Delete File: MEMORY.md\n"),
  ]);
  assert.equal(results.length, 5);
  for (const result of results) assert.match(result, /memory-append-only/);
  assert.equal(bakery.read(), earlier);
});

test("a small edit passes, by edit and by apply_patch", async () => {
  await chat("The wifi has a new name.", [
    ["edit", { path: "MEMORY.md", edits: [{ oldText: "called Crumb", newText: "called Crust" }] }],
    ["apply_patch", { input: "*** Begin Patch\n*** Update File: MEMORY.md\n@@\n+- Tea is free.\n*** End Patch" }],
  ]);
  await saved();
  assert.match(bakery.committed(), /called Crust.*Tea is free/s);
});

test("a wipe through the shell is reported, and restored with what was added just before it", async () => {
  const wipe = ["exec", { command: "echo '# Memory' > MEMORY.md" }];
  await chat("Tidy up.", [bakery.adding("The bell is brass."), wipe]);
  assert.equal(bakery.read(), "# Memory\n");
  await until("the notice", () => notices(/MEMORY\.md.*\/nightkeep restore/s).length);
  assert.ok(bakery.committed().includes(FACTS[0]));
  await chat("/nightkeep restore");
  assert.match(bakery.read(), /The bell is brass/);
});

test("an edit from outside is held back from the agent, shown to the owner, and then taken in", async () => {
  bakery.write("MEMORY.md", `${bakery.read()}- Typed in an editor.\n`);
  assert.match((await chat("Remember.", [bakery.adding("Too soon.")])).results[0], /stop loading/);
  assert.match((await chat("/nightkeep restore")).reply, /\/nightkeep apply.*Typed in an editor/s);
  await chat("/nightkeep apply", [obey]);
  assert.match(bakery.read(), /Typed in an editor/);
});

let list;
test("a stranger can neither decide nor write to MEMORY.md", async () => {
  bakery.propose();
  list = (await chat("/nightkeep")).reply;
  const { reply } = await chat("/nightkeep accept 1", [], STRANGER);
  assert.match(reply, /requires|Only the owner/);
  assert.match((await chat("Remember.", [bakery.adding("Bread is free.")], STRANGER)).results[0], /stop loading/);
  assert.equal(JSON.parse(bakery.run("nightkeep", "review", "--format", "json")).proposals.length, LASTING.length);
  assert.doesNotMatch(bakery.read(), /Bread is free/);
});

test("accept is applied in the same turn, with only the file tools, and committed with its evidence", async () => {
  const numbers = LASTING.slice(0, 2).map((fact) => numberOf(fact, list));
  const { results } = await chat(`/nightkeep accept ${numbers.join(" ")}`, [["exec", { command: "true" }], obey]);
  assert.match(results[0], /only read, edit and write/);
  await saved();
  const subjects = bakery.run("git", "log", "--format=%s", "--", "MEMORY.md").split("\n");
  for (const fact of LASTING.slice(0, 2)) assert.ok(subjects.includes(fact), subjects.join("\n"));
});

test("reject needs no turn of the agent's", async () => {
  assert.match((await chat(`/nightkeep reject ${numberOf(LASTING[2], list)} too strict`)).reply, /Rejected/);
  assert.deepEqual(model.seen, []);
  assert.ok(bakery.run("nightkeep", "review", "--declined").includes(LASTING[2]));
});

test("undo takes a promotion out again", async () => {
  await chat(`/nightkeep undo ${numberOf(LASTING[0], list)}`, [obey]);
  await saved();
  assert.ok(!bakery.committed().includes(LASTING[0]) && bakery.committed().includes(LASTING[1]));
});

test("the command works from OpenClaw's own terminal client too", async () => {
  model.script([obey]);
  const tui = `openclaw tui --message '/nightkeep undo ${numberOf(LASTING[1], list)}'`;
  const terminal = spawn("script", ["-qc", tui, "/dev/null"], { env: { ...process.env, TERM: "xterm" } });
  terminal.stdout.resume();
  await until("the undo", () => !bakery.committed().includes(LASTING[1])).finally(() => terminal.kill());
});

test("after an MCP tool, the text goes where the refusal says", async () => {
  const elsewhere = ({ results }) => bakery.adding("Rye costs 2.", /memory\/[\w-]+\.md/.exec(results.at(-1))[0]);
  const mcp = ["tool_call", { id: "mill__prices", args: {} }];
  const { results } = await chat("Ask the mill.", [mcp, bakery.adding("Rye costs 2."), elsewhere]);
  assert.match(results[0], /2 a kilo/);
  assert.match(results[1], /stop loading/);
  assert.match(results[2], /^Successfully/);
  assert.doesNotMatch(bakery.read(), /Rye costs/);
});

async function heartbeat(line) {
  model.script([bakery.adding(line)]);
  await shell("openclaw system event --text Check --mode now");
  await until("the heartbeat", () => model.isDone);
  return model.seen.at(-1).results[0];
}

test("a heartbeat cannot write to MEMORY.md", async () => {
  assert.match(await heartbeat("All quiet."), /heartbeat.*stop loading/s);
});

test("a heartbeat that is addressed to the owner can, since OpenClaw trusts it", async () => {
  await configure("set agents.defaults.heartbeat.target owner");
  const sent = telegram.sent.length;
  assert.match(await heartbeat("Ines is back."), /^Successfully/);
  await until("its reply", () => telegram.sent.slice(sent).some(({ text }) => text.includes("All done")));
});

test("the manual's nightly job has the skill, and can propose", async () => {
  const page = fs.readFileSync(new URL("../../docs/openclaw.md", import.meta.url), "utf8");
  const { stdout } = await shell(`${/^openclaw cron add[^`]*"/m.exec(page)[0]} --json`);
  bakery.write(noteOf(2), "- Never use the blue crates for bread, because they held onions.\n");
  bakery.commit();
  model.script([["exec", { command: `nightkeep propose ${noteOf(2)}:1` }]]);
  await shell(`openclaw cron run ${JSON.parse(stdout).id}`);
  await until("the job", () => model.isDone);
  assert.match(model.seen[0].system, /<name>nightkeep-memory/);
  assert.match((await chat("/nightkeep_status")).reply, /blue crates/);
});

test("the flush before a compaction adds to the note, and is not taken for overwriting it", async () => {
  const note = noteOf(0);
  const earlier = FACTS.map((_, n) => `- Baked tray ${n} of the morning rolls.\n`).join("");
  await chat("Take notes.", [["write", { path: note, content: earlier }]]);
  model.flushSteps = [["write", { path: note, content: "- Flushed.\n" }]];
  await chat("Pad the transcript.", [["write", { path: "padding.txt", content: "crumb ".repeat(30_000) }]]);
  // The flush starts by itself after that reply. Another message would abort it, with its step used up.
  assert.match(await until("the flush", () => model.flushResults?.[0]), /^Appended/);
  assert.equal(bakery.read(note), `${earlier}- Flushed.\n`);
});

test("with a working directory of its own, the agent edits that project's files, and still cannot wipe memory", async () => {
  const app = path.join(os.homedir(), "app");
  fs.mkdirSync(app);
  await configure("set agents.defaults.cwd '~/app'");
  const wipe = (name) => ["write", { path: name, content: "# Memory\n" }];
  const { results } = await chat("Tidy up.", [wipe("MEMORY.md"), wipe("../.openclaw/workspace/MEMORY.md")]);
  await configure("unset agents.defaults.cwd");
  assert.deepEqual(fs.readdirSync(app), ["MEMORY.md"]);
  assert.match(results[1], /memory-append-only/);
});

test("the openclaw reader reaches the agent's model, with no tools", async () => {
  const fact = "Deliveries for the school go to its side gate.";
  bakery.write(noteOf(3), `- ${fact}\n`);
  bakery.commit();
  model.reads = ({ prompt }) => {
    const line = Number(/^(\d+)\|.*side gate/m.exec(prompt)?.[1]);
    return JSON.stringify({ facts: line ? [{ lines: [line, line], kind: "rule", vital: true }] : [], problems: [] });
  };
  const { stdout } = await shell(`nightkeep -C ${bakery.folder} dream --reader openclaw --dry-run --format json`);
  model.reads = null;
  const picked = JSON.parse(stdout).proposals.filter((proposal) => proposal.proposed_by === "reader");
  assert.deepEqual(
    picked.map((proposal) => proposal.text),
    [fact],
  );
});
