// usage: node server.js REVISION [ARG...]
//
// Runs the suite on "patchbay serve --only", with the Go SDK's reference server behind it. The suite cannot
// send a bearer token, so a proxy adds one and leaves all else, Host and Origin included, as it is.
import { spawn } from "node:child_process";
import { once } from "node:events";
import http from "node:http";
import net from "node:net";
import { setTimeout } from "node:timers/promises";

const [revision, ...args] = process.argv.slice(2);
const [referencePort, gatewayPort, proxyPort] = [7001, 7002, 7003]; // The sandbox has a network of its own.
const token = "only-for-the-conformance-suite";

async function start(port, command, ...words) {
  const child = spawn(command, words, { env: { ...process.env, PATCHBAY_TOKEN: token }, stdio: "inherit" });
  while (child.exitCode === null) {
    const socket = net.connect(port, "127.0.0.1");
    if (await once(socket, "connect").catch(() => false)) return socket.destroy();
    await setTimeout(20);
  }
  throw new Error(`${command} ended`);
}

// The reference server has all of a revision's features only when it speaks that revision.
await start(referencePort, "everything-server", `-http=127.0.0.1:${referencePort}`, `-stateless=${revision >= "2026"}`);
const servers = { mcpServers: { reference: { type: "http", url: `http://127.0.0.1:${referencePort}` } } };
await start(gatewayPort, "patchbay", "serve", "--only=reference", `--http=${gatewayPort}`, "--mcp-config", JSON.stringify(servers));

const proxy = http.createServer((request, response) => {
  const headers = [...request.rawHeaders, "Authorization", `Bearer ${token}`];
  const onward = http.request({ host: "127.0.0.1", port: gatewayPort, path: request.url, method: request.method, headers }, (answer) => {
    response.writeHead(answer.statusCode, answer.rawHeaders).flushHeaders();
    answer.pipe(response);
  });
  onward.on("error", () => response.destroy());
  response.on("close", () => response.writableFinished || onward.destroy());
  request.pipe(onward);
});
await once(proxy.listen(proxyPort, "127.0.0.1"), "listening");

const suite = spawn("conformance", ["server", "--url", `http://127.0.0.1:${proxyPort}/mcp`, ...args], { stdio: "inherit" });
const [code] = await once(suite, "exit");
process.exit(code ?? 1); // The sandbox ends the rest.
