// Drives the agent with the official TypeScript SDK: node client.mjs SDK-FOLDER AGENT
import { spawn } from "node:child_process";
import { Readable, Writable } from "node:stream";
import { pathToFileURL } from "node:url";

const [sdk, binary] = process.argv.slice(2);
const acp = await import(pathToFileURL(`${sdk}/dist/v1/acp.js`));
const where = { cwd: process.cwd(), mcpServers: [] };

async function withAgent(work) {
  const child = spawn(binary, ["--acp"], { stdio: ["pipe", "pipe", "inherit"] });
  const stream = acp.ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout));
  try {
    return await acp
      .client({ name: "test" })
      .onNotification("session/update", ({ params: { update } }) => console.log(update.sessionUpdate, update.content?.text ?? update.status ?? ""))
      .onRequest("session/request_permission", () => ({ outcome: { outcome: "selected", optionId: "proceed_once" } }))
      .connectWith(stream, async (agent) => {
        await agent.request("initialize", { protocolVersion: acp.PROTOCOL_VERSION, clientCapabilities: {} });
        await agent.request("authenticate", { methodId: "gemini-api-key" });
        return await work(agent);
      });
  } finally {
    child.kill("SIGKILL");
  }
}

const prompt = async (agent, sessionId, text) =>
  console.log((await agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text }] })).stopReason);

const sessionId = await withAgent(async (agent) => {
  const { sessionId } = await agent.request("session/new", where);
  await prompt(agent, sessionId, "Fix it.");
  return sessionId;
});
await withAgent(async (agent) => {
  console.log("listed", (await agent.request("session/list", {})).sessions[0].title);
  await agent.request("session/load", { sessionId, ...where });
  await agent.request("session/set_config_option", { sessionId, configId: "mode", value: "autoEdit" });
  await prompt(agent, sessionId, "And now?");
  await agent.request("session/close", { sessionId });
});
