// Reaching the owner. A reply hook would be simpler, but any such hook turns off OpenClaw's streamed replies.

/** @typedef {{channel: string, to: string, accountId?: string}} Route the owner's own chat with the agent */

/** The terminal, the web page and the command line, which only someone with the gateway's key can use. @param {any} ctx */
const isOwnClient = (ctx) => !ctx.channel || ctx.channel === "webchat";

/** The owner's direct chat, given a turn or a command of theirs, even in a group. @param {any} ctx @returns {Route | undefined} */
export function routeOf(ctx) {
  if (isOwnClient(ctx) || !ctx.senderId) return undefined;
  const to = ["discord", "slack"].includes(ctx.channel) ? `user:${ctx.senderId}` : ctx.senderId;
  return { channel: ctx.channel, to, accountId: ctx.accountId };
}

/** Whether this turn answers the owner. @param {any} ctx @param {Route | undefined} route */
export function isOwnersChat(ctx, route) {
  if (ctx.trigger !== "user" || (ctx.inputProvenance?.kind ?? "external_user") !== "external_user") return false;
  if (ctx.sessionKey?.includes(":subagent:")) return false;
  const here = routeOf(ctx);
  return isOwnClient(ctx) || (here !== undefined && here.channel === route?.channel && here.to === route.to);
}

/**
 * Sends a message of its own. Where that cannot be done, the agent says it in the owner's next turn.
 * @param {any} api
 * @param {import("./workspace.js").Workspace} workspace
 * @param {string} text
 */
export async function tell(api, workspace, text) {
  const { route } = workspace;
  try {
    if (route) {
      const adapter = await api.runtime.channel.outbound.loadAdapter(route.channel);
      await adapter.sendText({ cfg: api.config, to: route.to, accountId: route.accountId, text });
      return;
    }
  } catch (error) {
    api.logger.warn(`nightkeep could not send to ${route?.channel}: ${error}`);
  }
  if (!workspace.untold.includes(text)) workspace.untold.push(text);
}
