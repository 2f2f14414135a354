// Asking the nightkeep program, which makes the decisions: one JSON request in, one JSON answer out.

import { execFile } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";

const PROTOCOL = 1;

/** The command that `nightkeep init` wrote beside this file, or else the one on the PATH. @returns {string[]} */
export function installedCommand() {
  const file = new URL("command.json", import.meta.url);
  return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : ["nightkeep"];
}

/**
 * Resolves to the answer. Rejects, with the cause in words, if there is none.
 * @param {string[]} command
 * @param {string} folder the agent's workspace
 * @param {object} request
 * @param {number} seconds
 * @returns {Promise<any>}
 */
export function ask([program, ...rest], folder, request, seconds) {
  return new Promise((resolve, reject) => {
    const options = { timeout: seconds * 1000, maxBuffer: 2 ** 26 };
    const child = execFile(program, [...rest, "openclaw"], options, (error, out, err) => {
      if (error?.killed) return reject(new Error(`no answer in ${seconds} seconds`));
      if (error)
        return reject(
          new Error(
            err
              .trim()
              .replace(/^nightkeep: /, "")
              .slice(-500) || error.message.trim(),
          ),
        );
      try {
        resolve(JSON.parse(out));
      } catch {
        reject(new Error(`${program} gave no answer`));
      }
    });
    // If the program ends without reading, the callback above has the cause.
    child.stdin?.on("error", () => {}).end(JSON.stringify({ protocol: PROTOCOL, folder, ...request }));
  });
}
