// One agent's workspace: which paths are memory, and whether any has changed.

import { existsSync, realpathSync } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import path from "node:path";

// Memory in any workspace, whether or not the file exists yet. nightkeep names the rest.
const MEMORY = /^((MEMORY|USER|SOUL|AGENTS|TOOLS|IDENTITY|DREAMS)|users\/[^/]+\/USER|memory\/(?!\.dreams\/).+)\.md$/i;

export class Workspace {
  /** @type {Map<string, boolean> | undefined} The other memory files, and whether each is guarded against loss. */
  others;
  /** The stamp at the last backup. */
  saved = "";
  savedAt = 0;
  /** @type {Promise<unknown>} Backups run one at a time. */
  saving = Promise.resolve();
  /** @type {import("./owner.js").Route | undefined} */
  route;
  /** @type {string[]} What the owner has yet to hear. */
  untold = [];
  failedAt = 0;

  /** @param {string} folder */
  constructor(folder) {
    this.folder = folder;
  }

  /** A file's path from the workspace's folder, if it is memory. @param {string} absolute */
  memoryPath(absolute) {
    const spellings = [path.relative(real(this.folder), real(absolute)), path.relative(this.folder, absolute)];
    return spellings.find((inner) => MEMORY.test(inner) || this.others?.has(inner));
  }

  /** A text that differs whenever memory or the config has changed, by whatever tool. */
  async stamp() {
    const [top, below] = await Promise.all([
      readdir(this.folder).catch(() => []),
      readdir(path.join(this.folder, "memory"), { recursive: true }).catch(() => []),
    ]);
    const found = [...top, ...below.map((name) => `memory/${name}`)].filter((name) => /\.md$/i.test(name));
    const names = [...new Set([...found, ...(this.others?.keys() ?? []), ".nightkeep.yaml"])].sort();
    const stats = await Promise.all(names.map((name) => stat(path.join(this.folder, name)).catch(() => null)));
    return stats.map((file, index) => file && `${names[index]} ${file.size} ${file.ctimeMs}`).join("\n");
  }
}

/** With links followed, as far as the path exists. @param {string} absolute @returns {string} */
function real(absolute) {
  if (existsSync(absolute)) return realpathSync.native(absolute);
  return path.join(real(path.dirname(absolute)), path.basename(absolute));
}
