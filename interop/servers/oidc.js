// usage: node oidc.js PROVIDER_PORT SERVER_PORT
// oidc-provider with its own login pages, and a server on the TypeScript SDK that takes only its tokens.
// Beside /mcp, the server has /expire, which ends every access token, and /counts.
import { createServer } from "node:http";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import Provider, { errors } from "oidc-provider";

const [issuer, origin] = process.argv.slice(2).map((port) => `http://127.0.0.1:${port}`);
const resource = `${origin}/mcp`;
const metadataPath = "/.well-known/oauth-protected-resource/mcp";

const provider = new Provider(issuer, {
  clients: [{ client_id: "robot", client_secret: "robot+secret", grant_types: ["client_credentials"], response_types: [], redirect_uris: [] }],
  rotateRefreshToken: true, // A second use of one then revokes the whole grant.
  features: {
    clientCredentials: { enabled: true },
    registration: { enabled: true },
    revocation: { enabled: true },
    resourceIndicators: {
      getResourceServerInfo(_, named) {
        if (named !== resource) throw new errors.InvalidTarget();
        return { scope: "notes", audience: resource, accessTokenFormat: "opaque" };
      },
    },
  },
});

const counts = { refreshes: 0, rotations: 0, refusals: 0, revocations: 0 };
const accessTokens = [];
provider.on("access_token.saved", (token) => accessTokens.push(token));
provider.on("grant.success", ({ oidc, body }) => {
  if (oidc.params.grant_type !== "refresh_token") return;
  counts.refreshes++;
  if (body.refresh_token !== oidc.params.refresh_token) counts.rotations++;
});
provider.on("grant.error", () => counts.refusals++);
provider.on("grant.revoked", () => counts.revocations++);

// After /expire?hold=N, rejections wait until there are N, so that so many clients meet the expired token together.
let held = [];
let awaited = 0;
function together(reject) {
  held.push(reject);
  if (held.length < awaited) return;
  held.forEach((release) => release());
  [held, awaited] = [[], 0];
}

async function serve(request, response) {
  const value = request.headers.authorization?.replace("Bearer ", "") ?? "none";
  const token = (await provider.AccessToken.find(value)) ?? (await provider.ClientCredentials.find(value));
  if (token?.aud !== resource || !token.scopes.has("notes")) {
    return together(() => response.writeHead(401, { "WWW-Authenticate": `Bearer resource_metadata="${origin}${metadataPath}"` }).end());
  }
  if (request.method !== "POST") return response.writeHead(405).end();
  const server = new McpServer({ name: "notes", version: "1" });
  server.registerTool("whoami", {}, () => ({ content: [{ type: "text", text: token.accountId ?? token.clientId }] }));
  const transport = new StreamableHTTPServerTransport({});
  await server.connect(transport);
  await transport.handleRequest(request, response);
}

async function route(request, response) {
  const { pathname, searchParams } = new URL(request.url, origin);
  switch (pathname) {
    case metadataPath:
      return response.end(JSON.stringify({ resource, authorization_servers: [issuer], scopes_supported: ["notes"] }));
    case "/expire":
      await Promise.all(accessTokens.splice(0).map((token) => token.destroy()));
      awaited = Number(searchParams.get("hold"));
      return response.end();
    case "/counts":
      return response.end(JSON.stringify(counts));
    default:
      return serve(request, response);
  }
}

provider.listen(new URL(issuer).port, "127.0.0.1", () => createServer(route).listen(new URL(origin).port, "127.0.0.1"));
