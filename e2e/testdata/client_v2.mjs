// Drives version 2 with the official TypeScript SDK: node client_v2.mjs SDK-FOLDER AGENT
import { spawn } from "node:child_process";
import { Readable, Writable } from "node:stream";
import { pathToFileURL } from "node:url";

const [sdk, binary] = process.argv.slice(2);
const acp = await import(pathToFileURL(`${sdk}/dist/v2/stable/acp.js`));
const cwd = process.cwd();
let turnEnded = () => {};

function show({ params: { update } }) {
  console.log(update.sessionUpdate, update.content?.text ?? update.status ?? update.stopReason ?? update.state ?? update.content?.[0]?.text ?? "");
  // The SDK drops content that it cannot read, so this shows that it could.
  if (update.content?.[0]?.patch) console.log(update.content[0].patch.text);
  if (update.stopReason) turnEnded();
}

async function withAgent(work) {
  const child = spawn(binary, ["--acp"], { stdio: ["pipe", "pipe", "inherit"] });
  const stream = acp.ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout));
  try {
    return await acp
      .client({ name: "test" })
      .onNotification("session/update", show)
      .onRequest("session/request_permission", () => ({ outcome: { outcome: "selected", optionId: "proceed_once" } }))
      .connectWith(stream, async (agent) => {
        const hello = await agent.request("initialize", { protocolVersion: acp.PROTOCOL_VERSION, info: { name: "test", version: "1" } });
        await agent.request("auth/login", { methodId: hello.authMethods[0].methodId });
        return await work(agent);
      });
  } finally {
    child.kill("SIGKILL");
  }
}

const send = async (agent, sessionId, text) =>
  (await agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text }], idempotencyKey: text })).messageId;

async function turn(agent, sessionId, text) {
  const ended = new Promise((resolve) => (turnEnded = resolve));
  const messageId = await send(agent, sessionId, text);
  await ended;
  return messageId;
}

const { sessionId, messageId } = await withAgent(async (agent) => {
  const { sessionId } = await agent.request("session/new", { cwd });
  return { sessionId, messageId: await turn(agent, sessionId, "Fix it.") };
});
await withAgent(async (agent) => {
  console.log("listed", (await agent.request("session/list", {})).sessions[0].title);
  const resumed = await agent.request("session/resume", { sessionId, cwd, replayFrom: { type: "start" } });
  console.log("offers", resumed.configOptions[0].configId, resumed.availableCommands[0].type);
  console.log("same message", (await send(agent, sessionId, "Fix it.")) === messageId);
  await agent.request("session/set_config_option", { sessionId, configId: "mode", type: "id", value: "autoEdit" });
  await turn(agent, sessionId, "And now?");
  await agent.request("session/close", { sessionId });
});
