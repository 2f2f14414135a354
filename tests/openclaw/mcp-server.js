// An MCP server on standard input and output, whose one tool gives a fixed text.

import { createInterface } from "node:readline";

const RESULTS = {
  initialize: {
    protocolVersion: "2025-03-26",
    capabilities: { tools: {} },
    serverInfo: { name: "mill", version: "1" },
  },
  "tools/list": { tools: [{ name: "prices", description: "Flour prices", inputSchema: { type: "object" } }] },
  "tools/call": { content: [{ type: "text", text: "Rye costs 2 a kilo." }] },
};

createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method } = JSON.parse(line);
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result: RESULTS[method] ?? {} }));
});
