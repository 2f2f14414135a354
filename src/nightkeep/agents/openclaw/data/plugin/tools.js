// What can be told about a tool call without starting a process.

export const FILE_TOOLS = new Set(["write", "edit", "apply_patch"]);
const PATCHED_PATH = /^\s*\*\*\* (?:Add File|Delete File|Update File|Move to): (.*\S)/gm;
// OpenClaw tells a plugin nothing of this before the call. An MCP tool is named SERVER__TOOL.
const READS_OUTSIDE = /__|^(web_fetch|web_search|x_search|browser|canvas)$/;
// With Tool Search on, a call passes through one of these first, and is then seen under its own name.
const WRAPPERS = new Set(["tool_search", "tool_describe", "tool_call"]);

/** @typedef {{toolName: string, params: Record<string, any>, toolKind?: string}} ToolCall */

/** @param {ToolCall} call */
export const readsOutside = (call) => READS_OUTSIDE.test(call.toolName);

/** Whether a turn that applies the owner's decision has need of this tool. @param {ToolCall} call */
export const isForHandOver = ({ toolName, toolKind }) =>
  FILE_TOOLS.has(toolName) ||
  WRAPPERS.has(toolName) ||
  ["read", "message"].includes(toolName) ||
  toolKind === "code_mode_exec";

/** Codex's own apply_patch gives the patch as `command`. @param {ToolCall} call */
export const patchOf = ({ params }) => String(params.input ?? params.command ?? "");

/** The paths that a file tool would change, as the model typed them. @param {ToolCall} call */
export function typedPaths(call) {
  if (call.toolName !== "apply_patch") return typeof call.params.path === "string" ? [call.params.path] : [];
  return [...patchOf(call).matchAll(PATCHED_PATH)].map((match) => match[1]);
}

/**
 * Whether the call plainly leaves every line of one file as it is.
 * @param {ToolCall} call
 * @param {string} typed the file's path in the call
 * @param {string} text what the file holds
 */
export function onlyAdds(call, typed, text) {
  const { content, edits } = call.params;
  if (call.toolName === "write") return keepsLines(text.trimEnd(), content);
  if (call.toolName === "edit") {
    return Array.isArray(edits) && edits.every((edit) => keepsLines(edit?.oldText, edit?.newText));
  }
  return patchOf(call)
    .split(/^(?=\s*\*\*\* (?:Add|Delete|Update) File: )/m)
    .filter((part) => part.split("\n").some((line) => line.trimEnd().endsWith(`: ${typed}`)))
    .every((part) => !/^(-|\s*\*\*\* (Delete File|Move to): )/m.test(part));
}

/** @param {unknown} before @param {unknown} after */
function keepsLines(before, after) {
  if (typeof before !== "string" || typeof after !== "string" || !after.startsWith(before)) return false;
  return !before || before.endsWith("\n") || /^[ \t]*(\r?\n|$)/.test(after.slice(before.length));
}
