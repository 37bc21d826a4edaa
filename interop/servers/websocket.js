// An MCP server on the TypeScript SDK, over WebSocket: node websocket.js PORT
// The SDK ships only the client's side of this transport: the subprotocol "mcp", and one message a frame.
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { WebSocketServer } from "ws";
import { z } from "zod";

const text = (value) => ({ content: [{ type: "text", text: String(value) }] });

function transportOver(socket) {
  const transport = {
    async start() {
      socket.on("message", (frame) => transport.onmessage(JSON.parse(frame)));
      socket.on("close", () => transport.onclose());
    },
    send: async (message) => socket.send(JSON.stringify(message)),
    close: async () => socket.close(),
  };
  return transport;
}

const listener = new WebSocketServer({
  host: "127.0.0.1",
  port: Number(process.argv[2]),
  verifyClient: ({ req }) => req.headers["sec-websocket-protocol"] === "mcp" && req.headers.authorization === "Bearer sesame",
});

listener.on("connection", (socket) => {
  let calls = 0;
  const server = new McpServer({ name: "websocket", version: "1.0.0" });
  server.registerTool("count", {}, () => text(++calls));
  server.registerTool("repeat", { inputSchema: { text: z.string(), times: z.number().int() } }, (a) => text(a.text.repeat(a.times)));
  server.registerTool("hang_up", {}, () => new Promise(() => socket.terminate()));
  server.connect(transportOver(socket));
});
