// What a gateway talks to, on loopback: a scripted model, and enough of Telegram's Bot API to chat through.

import http from "node:http";
import { text as readBody } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

export async function until(what, condition, seconds = 180) {
  for (const deadline = Date.now() + seconds * 1000; Date.now() < deadline; await sleep(100)) {
    const result = await condition();
    if (result) return result;
  }
  throw new Error(`gave up waiting for ${what}`);
}

class Peer {
  async listen() {
    this.server = http.createServer(async (request, response) => {
      const body = await readBody(request);
      await this.answer(request.url, body.startsWith("{") ? JSON.parse(body) : {}, response);
    });
    await new Promise((resolve) => this.server.listen(0, "127.0.0.1", resolve));
    this.url = `http://127.0.0.1:${this.server.address().port}`;
    return this;
  }

  close() {
    this.server.closeAllConnections();
    this.server.close();
  }
}

const textOf = ({ content }) => (typeof content === "string" ? content : (content ?? []).map((p) => p.text).join(""));

export class Model extends Peer {
  /** A flush is a turn that OpenClaw starts by itself, at a moment of its choosing. */
  flushSteps = [];

  /** Answers a call that has no tools, given what the model was sent. */
  reads = null;

  /** Each step is `[tool, arguments]`, or a function that makes one from what the model was sent. */
  script(steps) {
    this.steps = [...steps];
    this.seen = [];
    this.isDone = false;
  }

  next(seen) {
    if (seen.prompt.includes("Pre-compaction memory flush")) {
      this.flushResults = seen.results;
      return this.flushSteps.shift();
    }
    const step = this.steps.shift();
    this.seen.push(seen);
    this.isDone = !step;
    return typeof step === "function" ? step(seen) : step;
  }

  answer(_url, { messages = [], tools }, response) {
    const turn = messages.slice(messages.findLastIndex((m) => m.role === "assistant" && !m.tool_calls) + 1);
    const from = (list, ...roles) => list.filter((m) => roles.includes(m.role)).map(textOf);
    const seen = {
      system: from(messages, "system", "developer").join("\n"),
      prompt: from(turn, "user").join("\n"),
      results: from(turn, "tool"),
    };
    const step = tools?.length ? this.next(seen) : undefined;
    const call = step && { name: step[0], arguments: JSON.stringify(step[1]) };
    const delta = call
      ? { role: "assistant", tool_calls: [{ index: 0, id: `call${Date.now()}`, type: "function", function: call }] }
      : { role: "assistant", content: (!tools?.length && this.reads?.(seen)) || "All done." };
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const choice of [{ delta }, { delta: {}, finish_reason: call ? "tool_calls" : "stop" }]) {
      const chunk = { id: "chunk", object: "chat.completion.chunk", model: "m", choices: [{ index: 0, ...choice }] };
      response.write(`data: ${JSON.stringify(chunk)}\n\n`);
    }
    response.end("data: [DONE]\n\n");
  }
}

const BOT = { id: 100, is_bot: true, first_name: "Bakery", username: "bakery_bot" };
const now = () => Math.floor(Date.now() / 1000);

export class Telegram extends Peer {
  updates = [];
  /** What the bot has sent, as `{to, text}`. */
  sent = [];
  isPolled = false;

  receive(id, text) {
    const number = this.updates.length + 1;
    const from = { id, is_bot: false, first_name: `Person ${id}` };
    const message = { message_id: number, date: now(), from, chat: { id, type: "private" }, text };
    if (text.startsWith("/"))
      message.entities = [{ type: "bot_command", offset: 0, length: text.split(" ")[0].length }];
    this.updates.push({ update_id: number, message });
  }

  async answer(url, body, response) {
    const method = url.split("/").at(-1);
    let result = { getMe: BOT, getWebhookInfo: { url: "" }, getMyCommands: [] }[method] ?? true;
    if (method === "getUpdates") {
      this.isPolled = true;
      await sleep(200);
      result = this.updates.filter((update) => update.update_id >= (body.offset ?? 0));
    } else if (method === "sendMessage") {
      const to = Number(body.chat_id);
      this.sent.push({ to, text: body.text.replace(/<[^>]*>/g, "") });
      result = { message_id: 1000 + this.sent.length, date: now(), from: BOT, chat: { id: to, type: "private" } };
    }
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify({ ok: true, result }));
  }
}
