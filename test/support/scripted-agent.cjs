// An ACP agent with no model. Each line of a prompt is an order, such as `say hello` or `run touch file`.
const { execSync } = require("node:child_process");
const { appendFileSync, existsSync, readFileSync } = require("node:fs");
const { createInterface } = require("node:readline");

const memory = `${process.env.HOME}/conversation.txt`;
const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
const update = (sessionUpdate, fields) =>
  send({ method: "session/update", params: { sessionId: "one", update: { sessionUpdate, ...fields } } });
const say = (text) => update("agent_message_chunk", { content: { type: "text", text } });
const forever = () => new Promise(() => setInterval(() => {}, 1000));

const answers = new Map();
let count = 0;
let offered;
let cancelled = Promise.withResolvers();

function ask(method, params) {
  const id = `asked-${++count}`;
  send({ id, method, params: { sessionId: "one", ...params } });
  return new Promise((resolve) => answers.set(id, resolve));
}

const ORDERS = {
  say: (text) => say(`${JSON.parse(`"${text}"`)}\n`),
  tell: (json) => update(JSON.parse(json).sessionUpdate, JSON.parse(json)),
  async run(command) {
    const toolCall = { toolCallId: `call-${++count}`, title: command, kind: "execute", rawInput: { command } };
    update("tool_call", toolCall);
    const options = ["reject_once", "allow_always", "allow_once"].map((kind) => ({ kind, name: kind, optionId: kind }));
    const { result } = await ask("session/request_permission", { toolCall, options });
    if (result.outcome.optionId !== "allow_once") return "cancelled";
    const content = [{ type: "content", content: { type: "text", text: execSync(command).toString() } }];
    update("tool_call_update", { toolCallId: toolCall.toolCallId, status: "completed", content });
  },
  chatter(calls) {
    for (let left = Number(calls); left > 0; left--) {
      const toolCallId = `call-${++count}`;
      say(`Reading file ${left}.\n`);
      update("tool_call", { toolCallId, title: `cat ${left}`, kind: "execute" });
      const content = [{ type: "content", content: { type: "text", text: "A line of the file.\n".repeat(25) } }];
      update("tool_call_update", { toolCallId, status: "completed", content });
    }
  },
  async ask(text) {
    const [method, params] = text.split(/ (.*)/);
    say(`${method}: ${JSON.stringify(await ask(method, JSON.parse(params)))}\n`);
  },
  async model(quietly) {
    const { MODEL_URL, MODEL_KEY, MODEL } = process.env;
    const tools = [{ type: "function", function: { name: "bash", parameters: {} } }];
    const reply = await fetch(`${MODEL_URL}/chat/completions`, {
      method: "POST",
      headers: { authorization: `Bearer ${MODEL_KEY}`, "content-type": "application/json" },
      body: JSON.stringify({ model: MODEL, stream: true, tools, messages: [{ role: "user", content: "Hello." }] }),
    });
    const text = await reply.text();
    if (!quietly) say(`${reply.status} ${text}\n`);
  },
  offered: () => say(`${JSON.stringify(offered)}\n`),
  recall: () => say(`I was told: ${readFileSync(memory, "utf8").replaceAll("\n", "; ")}\n`),
  wait: () => cancelled.promise,
  hang: forever,
  flood: () => process.stdout.write("x".repeat(17 * 1024 * 1024)) || forever(),
  stop: (reason) => reason,
  error: (code) => Promise.reject({ code: Number(code), message: "As ordered" }),
  crash() {
    process.stderr.write("out of cheese\n");
    process.exit(7);
  },
};

const METHODS = {
  initialize({ clientCapabilities }) {
    offered = { clientCapabilities };
    return { protocolVersion: 1, agentCapabilities: { loadSession: !process.argv.includes("--forgetful") } };
  },
  "session/new"({ mcpServers }) {
    offered.mcpServers = mcpServers;
    return { sessionId: "one" };
  },
  "session/load"() {
    if (!existsSync(memory)) throw { code: -32002, message: "No such conversation" };
    say("history, told again\n");
    return {};
  },
  "session/cancel": () => cancelled.resolve("cancelled"),
  async "session/prompt"({ prompt: [{ text }] }) {
    cancelled = Promise.withResolvers();
    appendFileSync(memory, `${text}\n`);
    for (const line of text.split("\n")) {
      const [order, rest] = line.split(/ (.*)/);
      const ended = Object.hasOwn(ORDERS, order) ? await ORDERS[order](rest) : undefined;
      if (typeof ended === "string") return { stopReason: ended };
    }
    return { stopReason: "end_turn" };
  },
};

createInterface({ input: process.stdin }).on("line", async (line) => {
  const { id, method, params, ...reply } = JSON.parse(line);
  if (!method) return answers.get(id)?.(reply);
  try {
    const result = await METHODS[method](params);
    if (id !== undefined) send({ id, result });
  } catch ({ code = -32603, message }) {
    send({ id, error: { code, message } });
  }
});
