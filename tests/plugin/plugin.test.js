// The plugin under a stand-in for OpenClaw's hook runner, with the real nightkeep and real repositories.

import assert from "node:assert/strict";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { after, test } from "node:test";
import plugin from "../../src/nightkeep/agents/openclaw/data/plugin/index.js";
import { Bakery, FACTS, LASTING, MEMORY, noteOf, numberOf, TOKEN } from "./support.js";

const scratch = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "plugin-")));
for (const name of Object.keys(process.env)) if (/^(GIT_|OPENCLAW_|XDG_CONFIG)/.test(name)) delete process.env[name];
Object.assign(process.env, { HOME: scratch, TZ: "UTC", GIT_CONFIG_NOSYSTEM: "1" });
after(() => fs.rmSync(scratch, { recursive: true }));

const OWNER = { channel: "telegram", senderId: "7001", senderIsOwner: true, trigger: "user" };
const STRANGER = { ...OWNER, senderId: "7002", senderIsOwner: false };
const TERMINAL = { channel: "webchat", senderIsOwner: true, trigger: "user" };
const HEARTBEAT = { senderIsOwner: false, trigger: "heartbeat" };
const WIPE = ["write", { path: "MEMORY.md", content: "# Memory\n" }];
const patch = (body) => ["apply_patch", { input: `*** Begin Patch\n${body}\n*** End Patch` }];
const edit = (oldText, newText) => ["edit", { path: "MEMORY.md", edits: [{ oldText, newText }] }];
const AGENT_WRITES = `
import sys; sys.path.insert(0, sys.argv[1])
from openclaw_fixture import OpenClaw
OpenClaw(".").agent_writes(sys.argv[2], sys.argv[3])`;
let runs = 0;

class Host {
  hooks = {};
  sent = [];
  logged = [];

  constructor(pluginConfig = {}, allowConversationAccess = true) {
    this.bakery = new Bakery(fs.mkdtempSync(path.join(scratch, "workspace-")));
    this.starts = `${this.bakery.folder}.starts`;
    fs.writeFileSync(this.starts, "");
    const log = (text) => this.logged.push(text);
    const sendText = async ({ to, text }) => this.sent.push({ to, text });
    this.api = {
      config: { plugins: { entries: { nightkeep: { hooks: { allowConversationAccess } } } } },
      pluginConfig: { command: ["sh", "-c", 'echo >> "$0"; exec nightkeep "$@"', this.starts], ...pluginConfig },
      logger: { warn: log, error: log },
      runtime: {
        agent: { resolveAgentWorkspaceDir: () => this.bakery.folder },
        channel: { outbound: { loadAdapter: async () => ({ sendText }) } },
      },
      on: (name, handler) => Object.assign(this.hooks, { [name]: handler }),
      registerCommand: ({ handler }) => Object.assign(this, { handler }),
    };
    plugin.register(this.api);
  }

  get processes() {
    return fs.statSync(this.starts).size;
  }

  context(who) {
    return { agentId: "main", sessionKey: `${this.bakery.folder}:${who.senderId}`, ...who };
  }

  command(args, who = OWNER) {
    return this.handler({ ...this.context(who), args });
  }

  /** `call` gives the reason if the plugin blocks it, and runs nothing. */
  async turn(who = OWNER, prompt = "Hello.") {
    const ctx = { ...this.context(who), runId: `run-${++runs}` };
    const added = await this.hooks.before_prompt_build({ prompt }, ctx);
    this.hooks.before_agent_run({ senderIsOwner: who.senderIsOwner }, ctx);
    const { agentId, sessionKey, runId } = ctx;
    const toolContext = { agentId, sessionKey, runId, requester: { senderIsOwner: who.senderIsOwner } };
    return {
      ctx,
      prompt: added?.prependContext,
      call: async ([toolName, params]) =>
        (await this.hooks.before_tool_call({ toolName, params }, toolContext))?.blockReason,
      end: () => this.hooks.agent_end({}, ctx),
    };
  }

  /** A write that OpenClaw's trust record knows of. */
  agentWrites([, { path: name, content }]) {
    this.bakery.run("python", "-c", AGENT_WRITES, new URL("..", import.meta.url).pathname, name, content);
  }
}

test("a wipe is blocked by each tool, and an addition or a small edit is not", async () => {
  const host = new Host();
  const { call } = await host.turn();
  for (const wipe of [WIPE, edit(MEMORY, "# Memory\n"), patch("*** Delete File: MEMORY.md")]) {
    assert.match(await call(wipe), /memory-append-only/);
  }
  assert.equal(await call(host.bakery.adding("Tea is free.")), undefined);
  assert.equal(await call(edit("opens at seven", "opens at eight")), undefined);
});

test("every spelling of a path that OpenClaw takes is seen", async () => {
  const host = new Host({ command: ["false"] });
  const { folder } = host.bakery;
  fs.symlinkSync(folder, `${folder}-link`);
  fs.symlinkSync("MEMORY.md", path.join(folder, "alias.txt"));
  const { call } = await host.turn();
  const whole = path.join(folder, "MEMORY.md");
  const spellings = [whole, `file://${whole}`, `~/${path.relative(scratch, whole)}`, `${folder}-link/MEMORY.md`];
  for (const name of [...spellings, "memory/../MEMORY.md", "@MEMORY.md", "alias.txt", "MEMORY.md</arg_value>>"]) {
    assert.match(await call(["write", { path: name, content: "" }]), /only add lines to MEMORY\.md/, name);
  }
});

test("a relative path starts from the run's working directory", async () => {
  const host = new Host({ command: ["false"] });
  const { folder } = host.bakery;
  const [app, deeper] = [path.join(scratch, "app"), path.join(scratch, "app/src")];
  const seen = async (who, cwd) => {
    const { call } = await host.turn(who);
    const wipe = (name) => call(["write", { path: name, content: "" }]);
    const refusal = await wipe(path.relative(cwd, path.join(folder, "MEMORY.md")));
    assert.match(refusal, /only add lines to MEMORY\.md/);
    assert.equal(refusal.includes(`These files are in ${folder}`), cwd !== folder);
    assert.equal(Boolean(await wipe("MEMORY.md")), cwd === folder);
  };
  host.api.config.agents = { defaults: { cwd: "~/app" } };
  await seen(OWNER, app);
  await seen({ trigger: "cron" }, folder);
  host.api.config.agents.entries = { Main: { cwd: deeper }, other: { cwd: app } };
  await seen(OWNER, deeper);
  host.api.runtime.config = { current: () => ({ agents: { list: [{ id: "main", cwd: app }] } }) };
  await seen(OWNER, app);
  host.api.runtime.agent.session = { resolveStorePath() {}, getSessionEntry: () => ({ spawnedCwd: deeper }) };
  await seen(OWNER, deeper);
});

test("the flush writes in the workspace, wherever the agent works", async () => {
  const host = new Host();
  host.api.config.agents = { defaults: { cwd: "~/app" } };
  const { call } = await host.turn({ trigger: "memory" });
  assert.match(await call(["write", { path: noteOf(0), content: `- Token: ${TOKEN}\n` }]), /\[secret\]/);
});

test("OpenClaw's release decides whether trust can block a write", async () => {
  const host = new Host();
  const { call } = await host.turn(HEARTBEAT);
  host.api.runtime.version = "2026.9.6";
  assert.match(await call(host.bakery.adding("All quiet.")), /stop loading/);
  host.api.runtime.version = "2026.11.12";
  assert.equal(await call(host.bakery.adding("All quiet.")), undefined);
});

test("other paths, other tools and a turn that changed nothing start no process", async () => {
  const host = new Host();
  await (await host.turn()).end();
  const before = host.processes;
  const { call, end } = await host.turn();
  for (const name of ["src/app.py", "docs/MEMORY.md", "../MEMORY.md", "memory/state.json", "file://elsewhere/x"]) {
    assert.equal(await call(["write", { path: name, content: "" }]), undefined);
  }
  await call(["exec", { command: "ls" }]);
  await call(["read", { path: "MEMORY.md" }]);
  await call(patch("*** Add File: notes.txt\n+See MEMORY.md"));
  await end();
  assert.equal(host.processes, before);
});

test("a protected file and a linked one are memory too", async () => {
  const host = new Host();
  host.bakery.write(".nightkeep.yaml", "protect: [people/*.txt]\n");
  host.bakery.write("MEMORY.md", `${MEMORY}- [Ovens](kit/ovens.md)\n`);
  for (const name of ["people/ines.txt", "kit/ovens.md"]) host.bakery.write(name, MEMORY);
  host.bakery.commit();
  const { call } = await host.turn();
  for (const name of ["people/ines.txt", "kit/ovens.md"]) {
    assert.match(await call(["write", { path: name, content: "" }]), /nightkeep refused/, name);
  }
});

test("outside content spoils its own turn, a retry of it too, and not the next", async () => {
  const host = new Host();
  const adding = host.bakery.adding("Rye costs 2.");
  const turn = await host.turn();
  await turn.call(["mill__prices", {}]);
  await turn.end();
  assert.match(await turn.call(adding), /mill__prices.*stop loading.*-outside\.md/s);
  assert.equal(await (await host.turn()).call(adding), undefined);
  assert.match(await (await host.turn(HEARTBEAT)).call(adding), /heartbeat/);
});

test("outside content counts when it starts beside the write, or is known only by OpenClaw's mark", async () => {
  const host = new Host();
  const adding = host.bakery.adding("Rye costs 2.");
  const { call } = await host.turn();
  assert.match((await Promise.all([call(adding), call(["web_fetch", {}])]))[0], /web_fetch/);
  const turn = await host.turn();
  const message = { __openclaw: { resultContentSource: "network" } };
  host.hooks.tool_result_persist({ toolName: "crawl", message }, { sessionKey: turn.ctx.sessionKey });
  assert.match(await turn.call(adding), /crawl/);
});

test("a flush adds to the note, and is refused only for what it adds", async () => {
  const { call } = await new Host().turn({ trigger: "memory", senderIsOwner: false });
  assert.equal(await call(["write", { path: noteOf(1), content: "- Flushed.\n" }]), undefined);
  assert.match(await call(["write", { path: noteOf(1), content: `- Token: ${TOKEN}\n` }]), /secret/);
});

test("a long note is written, and the advice comes with the next turn", async () => {
  const host = new Host();
  const content = Array.from({ length: 70 }, (_, n) => `- Baked tray ${n}.\n`).join("");
  assert.equal(await (await host.turn()).call(["write", { path: noteOf(0), content }]), undefined);
  assert.match((await host.turn()).prompt, /note-too-long/);
  assert.equal((await host.turn()).prompt, undefined);
});

for (const command of [["no-such-program"], ["sh", "-c", "echo broken >&2; exit 2"], ["true"]]) {
  test(`with nightkeep as ${command.join(" ")}, only plain additions pass, and the owner hears once`, async () => {
    const host = new Host({ command });
    const { call, end } = await host.turn();
    const last = `- ${FACTS.at(-1)}`;
    const passing = [
      host.bakery.adding("Tea is free."),
      host.bakery.adding("A new note.", noteOf(0)),
      edit(last, `${last}\n- Tea is free.`),
      patch("*** Update File: MEMORY.md\n@@\n+- Tea is free.\n*** Update File: app.py\n@@\n-old"),
      ["write", { path: "README.md", content: "" }],
    ];
    for (const step of passing) assert.equal(await call(step), undefined, JSON.stringify(step));
    const blocked = [
      WIPE,
      edit(last, `${last} Not any more.`),
      ["edit", { path: "MEMORY.md", edits: [null] }],
      patch(`*** Update File: MEMORY.md\n@@\n-${last}`),
      patch("*** Update File: MEMORY.md\n*** Move to: old.txt\n@@\n+- Moved."),
      patch("*** Delete File: MEMORY.md"),
    ];
    for (const step of blocked) assert.match(await call(step), /could not run/, JSON.stringify(step));
    assert.match(await (await host.turn(HEARTBEAT)).call(passing[0]), /stop loading/);
    await end();
    const heard = [...host.sent.map(({ text }) => text), (await host.turn()).prompt].filter(Boolean);
    assert.equal(heard.length, 1);
    assert.match(heard[0], /could not run/);
  });
}

test("a turn that changed memory is committed, whatever the tool", async () => {
  const host = new Host();
  await (await host.turn()).end();
  const { end } = await host.turn(HEARTBEAT);
  host.bakery.write("memory/kit/ovens.md", "- The top deck runs hot.\n");
  await end();
  assert.match(host.bakery.committed("memory/kit/ovens.md"), /top deck/);
  assert.deepEqual(host.sent, []);
});

test("a shell wipe in a stranger's turn is told to the owner alone", async () => {
  const host = new Host();
  await (await host.turn()).end();
  const { end } = await host.turn(STRANGER);
  host.bakery.write("MEMORY.md", "");
  await end();
  assert.deepEqual(
    host.sent.map(({ to }) => to),
    ["7001"],
  );
  assert.match(host.sent[0].text, /MEMORY\.md.*\/nightkeep restore/s);
  await host.command("restore");
  assert.equal(host.bakery.read(), MEMORY);
});

test("with no channel to send to, the agent passes the notice on in the owner's next turn", async () => {
  const host = new Host();
  const { end } = await host.turn(TERMINAL);
  host.bakery.write("MEMORY.md", "");
  await end();
  for (const who of [STRANGER, HEARTBEAT]) assert.equal((await host.turn(who)).prompt, undefined);
  assert.match((await host.turn(TERMINAL)).prompt, /\/nightkeep restore/);
});

test("accept goes on into a turn that has the hand-over and only the file tools", async () => {
  const host = new Host();
  host.agentWrites(["write", { path: "MEMORY.md", content: MEMORY }]);
  host.bakery.propose();
  const words = `accept ${numberOf(LASTING[1], (await host.command("")).text)}`;
  assert.deepEqual(await host.command(words), { continueAgent: true });
  assert.equal((await host.turn(STRANGER, `/nightkeep ${words}`)).prompt, undefined);
  const { prompt, call, end } = await host.turn(OWNER, `/nightkeep ${words}`);
  assert.match(await call(["web_search", {}]), /only read, edit and write/);
  const write = host.bakery.obeying(prompt);
  assert.equal(await call(write), undefined);
  host.agentWrites(write);
  await end();
  assert.equal(host.bakery.run("git", "log", "-1", "--format=%s", "--", "MEMORY.md").trim(), LASTING[1]);
  assert.equal(await (await host.turn()).call(["web_search", {}]), undefined);
});

test("nobody but the owner's own command decides", async () => {
  const host = new Host();
  host.bakery.propose();
  await host.command("");
  for (const who of [STRANGER, { ...OWNER, senderIsOwner: undefined }]) {
    assert.match((await host.command("accept 1", who)).text, /Only the owner/);
  }
  const { prompt, end } = await host.turn(OWNER, "/nightkeep accept 1");
  await end();
  assert.equal(prompt, undefined);
  assert.equal(JSON.parse(host.bakery.run("nightkeep", "review", "--format", "json")).proposals.length, 3);
});

test("an agent that the config leaves out is left alone, and missing consent is named", async () => {
  const host = new Host({ agents: ["research"] });
  assert.equal(await (await host.turn()).call(WIPE), undefined);
  assert.equal(host.processes, 0);
  const unconsented = new Host({}, false);
  assert.match(unconsented.logged[0], /allowConversationAccess/);
  assert.match((await unconsented.command("")).text, /allowConversationAccess/);
});
