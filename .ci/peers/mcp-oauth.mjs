// Signs in to the test app of the mcp package with the official TypeScript client, and
// prints what happens.
//   node mcp-oauth.mjs URL
import { UnauthorizedError } from "@modelcontextprotocol/sdk/client/auth.js";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const url = new URL(process.argv[2]);
const kept = {};
const authProvider = {
  redirectUrl: new URL("/callback", url).href, // It is never fetched.
  get clientMetadata() {
    return { client_name: "agcli-test", redirect_uris: [this.redirectUrl], token_endpoint_auth_method: "none" };
  },
  clientInformation: () => kept.client,
  saveClientInformation: (client) => void (kept.client = client),
  tokens: () => kept.tokens,
  saveTokens: (tokens) => void (kept.tokens = tokens),
  codeVerifier: () => kept.verifier,
  saveCodeVerifier: (verifier) => void (kept.verifier = verifier),
  // The mock provider consents at once, so no browser is needed.
  async redirectToAuthorization(page) {
    console.log("consent to", page.searchParams.get("scope"));
    const consent = await fetch(page, { redirect: "manual" });
    kept.code = new URL(consent.headers.get("location")).searchParams.get("code");
  },
};

// call makes one call on a new connection, and signs in if the server asks for that.
async function call(name, headers = {}) {
  for (let attempt = 1; ; attempt++) {
    const client = new Client({ name: "agcli-test", version: "1" });
    const transport = new StreamableHTTPClientTransport(url, { authProvider, requestInit: { headers } });
    try {
      await client.connect(transport);
      return (await client.callTool({ name, arguments: {} })).structuredContent.result;
    } catch (error) {
      if (!(error instanceof UnauthorizedError) || attempt > 1) throw error;
      await transport.finishAuth(kept.code);
    } finally {
      await client.close();
    }
  }
}

console.log((await call("stats")).principal);
console.log((await call("stats", { Needs: "admin" })).principal);
await call("stats", { Outage: "yes" }).catch((error) => console.log("status", error.code));
console.log((await call("stats")).principal);
