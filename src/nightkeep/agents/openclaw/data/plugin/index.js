// nightkeep's plugin for OpenClaw. It gathers facts and carries messages; the nightkeep program decides.
// It gives the model no tool, so only the owner's own command can accept a proposal.

import { readFile } from "node:fs/promises";
import path from "node:path";
import { ask, installedCommand } from "./nightkeep.js";
import { isOwnersChat, routeOf, tell } from "./owner.js";
import { resolveTyped, workingFolder } from "./paths.js";
import { FILE_TOOLS, isForHandOver, onlyAdds, patchOf, readsOutside, typedPaths } from "./tools.js";
import { Workspace } from "./workspace.js";

const CHECK_SECONDS = 20;
const COMMAND_SECONDS = 120;
const HOUR = 3_600_000;
const TURNS_KEPT = 500;
const MENU_NAME = "nightkeep_status";
const NO_CONSENT =
  "nightkeep may not see the agent's turns, so it can neither back up memory nor apply a decision. Run: " +
  "openclaw config set plugins.entries.nightkeep.hooks.allowConversationAccess true";

/**
 * @typedef {import("./tools.js").ToolCall} ToolCall
 * @typedef {object} Turn
 * @property {string} [sessionKey]
 * @property {string} [trigger] "user", "heartbeat", "cron", or "memory" for the flush before a compaction
 * @property {string} [workspaceDir] the agent's, unless the run is sandboxed or was spawned in another
 * @property {string} [cwd] where its relative paths start
 * @property {boolean} [isOwners]
 * @property {string} [outsideTool] the first tool that read outside content
 * @property {string} [handOver] the owner's decision, which this turn is to apply
 * @typedef {object} State
 * @property {Map<string, Workspace>} workspaces by folder
 * @property {Map<string, Turn>} turns by run; kept after it ends, since a retry goes on under the same id
 * @property {Map<string, string>} handOvers by session, from the command until its turn starts
 * @property {Map<string, string>} advice by session, for its next turn
 */

export default {
  id: "nightkeep",
  name: "nightkeep",
  /** @param {any} api */
  register(api) {
    if (lacksConsent(api)) api.logger.error(NO_CONSENT);
    const plugin = new Plugin(api);
    api.on("before_prompt_build", plugin.beforePrompt.bind(plugin));
    api.on("before_agent_run", plugin.noteSender.bind(plugin));
    api.on("before_tool_call", plugin.beforeTool.bind(plugin), { timeoutMs: 4000 * CHECK_SECONDS });
    api.on("tool_result_persist", plugin.noteResult.bind(plugin));
    api.on("agent_end", plugin.afterTurn.bind(plugin), { timeoutMs: 1000 * COMMAND_SECONDS });
    api.registerCommand({
      name: "nightkeep",
      description: "Review, undo and restore memory",
      // A command in Telegram's menu cannot go on into a turn, so the menu has another name, for the status alone.
      nativeNames: { telegram: MENU_NAME },
      acceptsArgs: true,
      requireAuth: true,
      requiredScopes: ["operator.admin"], // also what makes OpenClaw say whether the sender is the owner
      handler: plugin.command.bind(plugin),
    });
  },
};

/** OpenClaw loads this module once for commands and again for turns, so they share state through the process. */
function sharedState() {
  const holder = /** @type {Record<symbol, State>} */ (/** @type {unknown} */ (globalThis));
  const key = Symbol.for("nightkeep.state.1");
  holder[key] ??= { workspaces: new Map(), turns: new Map(), handOvers: new Map(), advice: new Map() };
  return holder[key];
}

class Plugin {
  state = sharedState();

  /** @param {any} api */
  constructor(api) {
    this.api = api;
  }

  /** @param {{prompt: string, currentUserMessage?: string}} event @param {any} ctx */
  async beforePrompt(event, ctx) {
    const workspace = this.workspace(ctx);
    if (!workspace) return undefined;
    const turn = Object.assign(this.turn(ctx), { trigger: ctx.trigger, workspaceDir: ctx.workspaceDir });
    // Only the command leaves a hand-over here: its words alone, from the model or a stranger, do nothing.
    if (ctx.trigger === "user" && /\/nightkeep\b/i.test(event.currentUserMessage ?? event.prompt)) {
      turn.handOver ??= take(this.state.handOvers, ctx.sessionKey);
    }
    if (!workspace.others) {
      workspace.others = new Map();
      await this.ask(workspace, { event: "files" }, CHECK_SECONDS / 2).catch((error) =>
        this.reportFailure(workspace, error),
      );
    }
    if (turn.handOver) return { prependContext: this.placed(turn.handOver, workspace, ctx) };
    const news = isOwnersChat(ctx, workspace.route) ? workspace.untold.splice(0) : [];
    const parts = news.map((text) => `Begin your reply with this notice for your owner, word for word:\n${text}`);
    const prependContext = [...parts, take(this.state.advice, ctx.sessionKey) ?? ""].join("\n\n").trim();
    return prependContext ? { prependContext } : undefined;
  }

  /** @param {{senderIsOwner?: boolean}} event @param {any} ctx */
  noteSender(event, ctx) {
    const workspace = this.workspace(ctx);
    if (workspace && event.senderIsOwner && ctx.trigger === "user") {
      this.turn(ctx).isOwners = true;
      workspace.route = routeOf(ctx) ?? workspace.route;
    }
    return { outcome: "pass" };
  }

  /** OpenClaw's own mark on a result covers the tools that no name gives away. @param {any} event @param {any} ctx */
  noteResult(event, ctx) {
    if (event.message?.__openclaw?.resultContentSource !== "network") return;
    const turn = [...this.state.turns.values()].findLast(({ sessionKey }) => sessionKey === ctx.sessionKey);
    if (turn) turn.outsideTool ??= event.toolName;
  }

  /** @param {ToolCall} call @param {any} ctx */
  async beforeTool(call, ctx) {
    const workspace = this.workspace(ctx);
    if (!workspace) return undefined;
    const turn = this.turn(ctx);
    if (turn.handOver && !isForHandOver(call)) {
      return { block: true, blockReason: "This turn applies your owner's decision. Use only read, edit and write." };
    }
    if (readsOutside(call)) turn.outsideTool ??= call.toolName;
    if (!FILE_TOOLS.has(call.toolName)) return undefined;
    const blockReason = await this.refusal(call, workspace, ctx);
    return blockReason ? { block: true, blockReason: this.placed(blockReason, workspace, ctx) } : undefined;
  }

  /** @param {ToolCall} call @param {Workspace} workspace @param {any} ctx @returns {Promise<string | undefined>} */
  async refusal(call, workspace, ctx) {
    const cwd = this.cwd(workspace, ctx);
    const found = typedPaths(call).map((typed) => [
      typed,
      workspace.memoryPath(resolveTyped(call.toolName, typed, cwd)),
    ]);
    /** @type {Record<string, string>} */
    const paths = Object.fromEntries(found.filter(([, inner]) => inner));
    if (!Object.keys(paths).length) return undefined;
    const turn = this.turn(ctx);
    const { trigger, outsideTool } = turn;
    const release = this.api.runtime.version;
    const origin = { trigger, is_owner: ctx.requester?.senderIsOwner, outside_tool: outsideTool, release };
    const params = call.toolName === "apply_patch" ? { input: patchOf(call) } : call.params;
    try {
      const request = { event: "write", tool: call.toolName, params, paths, origin };
      const { refusal, advice } = await this.ask(workspace, request, CHECK_SECONDS);
      if (advice) this.state.advice.set(ctx.sessionKey, advice);
      // The calls of one step run side by side, so a web tool may have started meanwhile.
      return refusal ?? (turn.outsideTool === outsideTool ? undefined : this.refusal(call, workspace, ctx));
    } catch (error) {
      await this.reportFailure(workspace, error);
      const isDistrusted = Boolean(turn.outsideTool) || origin.is_owner === false;
      const problem = trigger === "memory" ? undefined : await risk(call, paths, workspace, isDistrusted);
      return problem && `${failure(error)}\n${problem} Nothing was written. Tell your owner.`;
    }
  }

  /** @param {unknown} _event @param {any} ctx */
  async afterTurn(_event, ctx) {
    const workspace = this.workspace(ctx);
    if (!workspace) return;
    const saving = workspace.saving.then(() => this.save(workspace, this.turn(ctx)));
    workspace.saving = saving.catch((error) => this.reportFailure(workspace, error));
    await workspace.saving;
  }

  /** @param {Workspace} workspace @param {Turn} turn */
  async save(workspace, turn) {
    const stamp = await workspace.stamp();
    // Proposals arrive without any file changing, so an owner's turn also asks once an hour.
    const isDue = turn.isOwners && Date.now() - workspace.savedAt > HOUR;
    if (stamp === workspace.saved && !isDue && !turn.handOver) return;
    const owner = turn.isOwners ? "present" : workspace.route ? "reachable" : "absent";
    const request = { event: "turn_end", owner, had_hand_over: Boolean(turn.handOver) };
    const { notice } = await this.ask(workspace, request, COMMAND_SECONDS);
    workspace.saved = stamp;
    workspace.savedAt = turn.isOwners ? Date.now() : 0;
    if (notice) await tell(this.api, workspace, notice);
  }

  /** @param {any} ctx */
  async command(ctx) {
    if (ctx.senderIsOwner !== true) return { text: "Only the owner can use /nightkeep." };
    const workspace = this.workspace(ctx);
    if (!workspace) return { text: "nightkeep does not guard this agent: see `agents` in the plugin's config." };
    if (lacksConsent(this.api)) return { text: NO_CONSENT };
    workspace.route = routeOf(ctx) ?? workspace.route;
    this.state.handOvers.delete(ctx.sessionKey);
    try {
      await workspace.saving;
      workspace.untold = []; // the owner is looking now
      const words = ctx.commandBody?.startsWith(`/${MENU_NAME}`) ? "" : (ctx.args ?? "");
      const { text, prompt } = await this.ask(workspace, { event: "command", words }, COMMAND_SECONDS);
      if (!prompt) return { text };
      this.state.handOvers.set(ctx.sessionKey, prompt);
      return { continueAgent: true };
    } catch (error) {
      return { text: failure(error) };
    }
  }

  /** @param {Workspace} workspace @param {object} request @param {number} seconds */
  async ask(workspace, request, seconds) {
    const answer = await ask(this.api.pluginConfig?.command ?? installedCommand(), workspace.folder, request, seconds);
    if (answer.files) workspace.others = new Map(Object.entries(answer.files));
    return answer;
  }

  /** In the log each time, and to the owner once a day. @param {Workspace} workspace @param {unknown} error */
  async reportFailure(workspace, error) {
    this.api.logger.error(failure(error));
    if (Date.now() - workspace.failedAt < 24 * HOUR) return;
    workspace.failedAt = Date.now();
    await tell(this.api, workspace, `${failure(error)}\nUntil it can, memory is not backed up, and may only grow.`);
  }

  /** None for an agent that the config leaves out. @param {{agentId?: string}} ctx */
  workspace({ agentId = "main" }) {
    if (this.api.pluginConfig?.agents?.includes(agentId) === false) return undefined;
    const folder = this.api.runtime.agent.resolveAgentWorkspaceDir(this.api.config, agentId);
    if (!this.state.workspaces.has(folder)) this.state.workspaces.set(folder, new Workspace(folder));
    return this.state.workspaces.get(folder);
  }

  /** @param {Workspace} workspace @param {any} ctx */
  cwd(workspace, ctx) {
    const turn = this.turn(ctx);
    turn.cwd ??= workingFolder(this.api, ctx, turn.trigger, turn.workspaceDir ?? workspace.folder);
    return turn.cwd;
  }

  /**
   * nightkeep names files from the workspace, so an agent that works elsewhere is told where that is.
   * @param {string} text @param {Workspace} workspace @param {any} ctx
   */
  placed(text, workspace, ctx) {
    if (this.cwd(workspace, ctx) === (this.turn(ctx).workspaceDir ?? workspace.folder)) return text;
    return `${text}\n\nThese files are in ${workspace.folder}, not in your working directory. Give their full paths.`;
  }

  /** @param {{runId?: string, sessionKey?: string}} ctx @returns {Turn} */
  turn({ runId, sessionKey }) {
    const { turns } = this.state;
    if (!runId) return {};
    const turn = take(turns, runId) ?? { sessionKey };
    turns.set(runId, turn); // last, as the latest used
    if (turns.size > TURNS_KEPT) turns.delete([...turns.keys()][0]);
    return turn;
  }
}

/**
 * With nightkeep out of order: why this call cannot be let through unchecked, if it cannot.
 * @param {ToolCall} call
 * @param {Record<string, string>} paths
 * @param {Workspace} workspace
 * @param {boolean} isDistrusted
 */
async function risk(call, paths, workspace, isDistrusted) {
  for (const [typed, inner] of Object.entries(paths)) {
    if (workspace.others?.get(inner) === false) continue;
    if (isDistrusted && /^(MEMORY|USER)\.md$/i.test(inner)) {
      return `A write in this turn would make OpenClaw stop loading ${inner}. Put the text in a daily note.`;
    }
    const text = await readFile(path.join(workspace.folder, inner), "utf8").catch(() => "");
    if (!onlyAdds(call, typed, text)) return `Until it can, you may only add lines to ${inner}, below those it has.`;
  }
  return undefined;
}

/** @param {any} api */
const lacksConsent = (api) => api.config.plugins?.entries?.nightkeep?.hooks?.allowConversationAccess !== true;

/** @param {unknown} error */
const failure = (error) => `nightkeep could not run: ${error instanceof Error ? error.message : error}`;

/** @template T @param {Map<string, T>} map @param {string} key */
function take(map, key) {
  const value = map.get(key);
  map.delete(key);
  return value;
}
