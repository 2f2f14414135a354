// Where OpenClaw's file tools take a typed path to be. It does not tell a plugin, so this follows its source.

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";

const SANDBOX_ROOT = "/workspace/";

/**
 * The folder that a run's relative paths start from.
 * @param {any} api
 * @param {{agentId?: string, sessionKey?: string}} ctx
 * @param {string | undefined} trigger
 * @param {string} workspace the run's own
 * @returns {string}
 */
export function workingFolder(api, { agentId = "main", sessionKey }, trigger, workspace) {
  if (trigger === "memory" || trigger === "cron") return workspace;
  const config = api.runtime.config?.current() ?? api.config;
  const sessions = api.runtime.agent.session;
  const storePath = sessions?.resolveStorePath(config.session?.store, { agentId });
  const session = sessionKey ? sessions?.getSessionEntry({ agentId, sessionKey, storePath }) : undefined;
  const { entries = {}, list = [], defaults } = config.agents ?? {};
  const agents = [...Object.entries(entries).map(([id, entry]) => ({ ...entry, id })), ...list];
  const agent = agents.find(({ id }) => id.trim().toLowerCase() === agentId);
  const chosen = [session?.spawnedCwd, agent?.cwd, defaults?.cwd].map((folder) => folder?.trim()).find(Boolean);
  if (!chosen) return workspace;
  // In the config, unlike in a tool call, ~ is OpenClaw's own home.
  const home = process.env.OPENCLAW_HOME?.trim().replace(/^(undefined|null)$/, "") || "~";
  return path.resolve(fromHome(fromHome(chosen, home)));
}

/** The absolute path of the file that a tool would change. @param {string} tool @param {string} typed @param {string} cwd */
export function resolveTyped(tool, typed, cwd) {
  const isPatch = tool === "apply_patch";
  let name = isPatch ? typed : typed.replace(/<\/arg_value>>+$/, "");
  // An @ marks a reference to a file, unless something really has that name.
  const [first] = name.split("/");
  if (name.startsWith("@") && (/^@(~?\/|file:\/\/)/i.test(name) || !existsSync(path.join(cwd, first)))) {
    name = name.slice(1);
  }
  if (!isPatch && name.startsWith("file://")) name = fromUrl(name);
  name = fromHome(name);
  if (name.startsWith(SANDBOX_ROOT) && !existsSync(SANDBOX_ROOT)) name = name.slice(SANDBOX_ROOT.length);
  return path.resolve(cwd, name);
}

/** @param {string} name */
const fromHome = (name, home = homedir()) => name.replace(/^~(?=\/|$)/, () => home);

/** What is not a local file's URL is an ordinary name. @param {string} url */
function fromUrl(url) {
  try {
    return fileURLToPath(url);
  } catch {
    return url;
  }
}
