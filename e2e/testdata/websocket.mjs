// Drives a server with the official TypeScript SDK's WebSocket client: node websocket.mjs SDK-FOLDER URL
import { pathToFileURL } from "node:url";

const [sdk, url] = process.argv.slice(2);
const acp = await import(pathToFileURL(`${sdk}/dist/v1/acp.js`));
const { createWebSocketStream } = await import(pathToFileURL(`${sdk}/dist/transports/ws-stream.js`));
const where = { cwd: process.cwd(), mcpServers: [] };

// Node's own WebSocket takes headers in its second argument.
class Socket extends WebSocket {
  constructor(url, protocols, { headers }) {
    super(url, { protocols, headers });
    this.addEventListener("message", ({ data }) => console.log("received", data));
  }
  send(data) {
    console.log("sent", data);
    super.send(data);
  }
}

const connect = (work) =>
  acp
    .client({ name: "test" })
    .onRequest("session/request_permission", () => ({ outcome: { outcome: "selected", optionId: "proceed_once" } }))
    .connectWith(createWebSocketStream(url, { WebSocket: Socket, headers: { Authorization: `Bearer ${process.env.POLLUX_SERVE_TOKEN}` } }), async (agent) => {
      await agent.request("initialize", { protocolVersion: acp.PROTOCOL_VERSION, clientCapabilities: {} });
      return await work(agent);
    });
const prompt = (agent, sessionId, text) => agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text }] });

const sessionId = await connect(async (agent) => {
  const { sessionId } = await agent.request("session/new", where);
  await prompt(agent, sessionId, "Fix it.");
  return sessionId;
});
await connect(async (agent) => {
  await agent.request("session/load", { sessionId, ...where });
  await prompt(agent, sessionId, "And now?");
});
