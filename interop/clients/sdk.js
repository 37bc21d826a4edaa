// usage: node sdk.js URL | COMMAND [ARG...]
//
// Uses a gateway over server-everything, named "all", as a client on the TypeScript SDK does, and prints what it got.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const [target, ...args] = process.argv.slice(2);
const headers = { Authorization: `Bearer ${process.env.PATCHBAY_TOKEN}` };
const client = new Client({ name: "interop", version: "1" }, { capabilities: { elicitation: { form: {} } } });
client.setRequestHandler(ElicitRequestSchema, ({ params }) => {
  console.log("question:", params.message);
  return { action: "accept", content: { name: "Ada Lovelace" } };
});
await client.connect(
  URL.canParse(target)
    ? new StreamableHTTPClientTransport(new URL(target), { requestInit: { headers } })
    : new StdioClientTransport({ command: target, args, env: process.env }),
);

const show = (what, value) => console.log(`${what}:`, JSON.stringify(value));
const call = (name, input, options) => client.callTool({ name: "call_tool", arguments: { name, arguments: input } }, undefined, options);

show("tools", (await client.listTools()).tools.map((tool) => tool.name));
show("search", await client.callTool({ name: "search_tools", arguments: { query: "add two numbers" } }));
show("sum", await call("all__get-sum", { a: 2, b: 40 }));
show("image", (await call("all__get-tiny-image", {})).content.map((block) => block.type));
show("answer", await call("all__trigger-elicitation-request", {}));
await call("all__trigger-long-running-operation", { duration: 0.3, steps: 3 }, { onprogress: (p) => show("progress", p.progress) });
show("prompt", await client.getPrompt({ name: "all__args-prompt", arguments: { city: "Lisbon" } }));
show("resource", await client.readResource({ uri: "demo://resource/dynamic/text/7" }));
await client.close();
