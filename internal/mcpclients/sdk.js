// Signs in to lurker with the official TypeScript SDK, and prints the protocol revision and a tool's result.
// Usage: BROWSER=PROGRAM node sdk.js 1|2 URL, where the number is the SDK's generation.
import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";

const [generation, address] = process.argv.slice(2);
const { Client, StreamableHTTPClientTransport, UnauthorizedError } =
  generation === "2"
    ? await import("@modelcontextprotocol/client")
    : {
        ...(await import("@modelcontextprotocol/sdk/client/index.js")),
        ...(await import("@modelcontextprotocol/sdk/client/auth.js")),
        ...(await import("@modelcontextprotocol/sdk/client/streamableHttp.js")),
      };

const callback = createServer((_, response) => response.end("Signed in.")).listen(0, "127.0.0.1");
await once(callback, "listening");
const answered = once(callback, "request");
const redirectUrl = `http://127.0.0.1:${callback.address().port}/callback`;

const state = randomUUID();
const saved = {};
const authProvider = {
  redirectUrl,
  clientMetadata: { client_name: "SDK example", redirect_uris: [redirectUrl], token_endpoint_auth_method: "none" },
  state: () => state,
  clientInformation: () => saved.client,
  saveClientInformation: (client) => void (saved.client = client),
  tokens: () => saved.tokens,
  saveTokens: (tokens) => void (saved.tokens = tokens),
  codeVerifier: () => saved.verifier,
  saveCodeVerifier: (verifier) => void (saved.verifier = verifier),
  discoveryState: () => saved.discovery,
  saveDiscoveryState: (discovery) => void (saved.discovery = discovery),
  redirectToAuthorization: (url) => void execFile(process.env.BROWSER, [url.href]),
};

const newClient = () => new Client({ name: "example", version: "1" }, { versionNegotiation: { mode: "auto" } });
const newTransport = () => new StreamableHTTPClientTransport(new URL(address), { authProvider });

const refused = newTransport();
try {
  await newClient().connect(refused);
} catch (error) {
  if (!(error instanceof UnauthorizedError)) throw error;
}
const [request] = await answered;
const answer = new URL(request.url, redirectUrl).searchParams;
if (answer.get("state") !== state) throw new Error("the answer is to another request");
await refused.finishAuth(answer.get("code"), answer.get("iss"));

// A spoiled access token makes the SDK refresh, as it will when one expires.
saved.tokens.access_token = "expired";
const client = newClient();
const transport = newTransport();
await client.connect(transport);
const result = await client.callTool({ name: "list_networks", arguments: {} });
console.log(JSON.stringify({ revision: transport.protocolVersion, result }));
await client.close();
callback.close();
callback.closeAllConnections();
