import { ReadableStream as NodeStream } from "node:stream/web";
import {
  type ClientConnection,
  client,
  type NewSessionRequest,
  type NewSessionResponse,
  ndJsonStream,
  PROTOCOL_VERSION,
  type RequestPermissionRequest,
  type RequestPermissionResponse,
  type SessionUpdate,
} from "@agentclientprotocol/sdk";
import type { SandboxedProcess } from "../../sandbox/backend.ts";

const MEGABYTE = 1024 * 1024;
const LARGEST_MESSAGE = 16 * MEGABYTE;
const MOST_BYTES = 256 * MEGABYTE;
const MOST_LINES = 1_000_000;

/** Replies that the agent has asked for and does not read. */
const MOST_UNREAD = 16 * MEGABYTE;

/** The agent starts it, so it runs in the session and has the session's grant. */
const MCP_SERVERS = [{ name: "purser", command: "/run/purser/bin/purser", args: ["mcp"], env: [] }];

export interface Listener {
  update(update: SessionUpdate): void;
  permission(request: RequestPermissionRequest): RequestPermissionResponse;
  /** It has sent more than any conversation needs. */
  flooded(): void;
}

/**
 * Speaks ACP to a sandboxed process. This end runs on the host, so it serves no file and no terminal: it offers
 * neither, and a request for one is answered with "method not found". The agent uses its own, in the sandbox.
 */
export function connect({ input, output }: SandboxedProcess, listener: Listener): ClientConnection {
  input.on("error", () => {});
  const outgoing = new WritableStream<Uint8Array>({
    write(chunk) {
      if (input.writableLength > MOST_UNREAD) listener.flooded();
      else if (input.writable) input.write(chunk);
    },
  });
  const incoming = NodeStream.from(bounded(output, listener.flooded)) as ReadableStream<Uint8Array>;
  return client({ name: "purser" })
    .onNotification("session/update", ({ params }) => listener.update(params.update))
    .onRequest("session/request_permission", ({ params }) => listener.permission(params))
    .connect(ndJsonStream(outgoing, incoming, { maxMessageBytes: LARGEST_MESSAGE }));
}

async function* bounded(output: AsyncIterable<Buffer>, flooded: () => void): AsyncGenerator<Uint8Array> {
  let [bytes, lines, lineStart] = [0, 0, 0];
  for await (const chunk of output) {
    for (let at = chunk.indexOf(10); at !== -1; at = chunk.indexOf(10, at + 1))
      [lines, lineStart] = [lines + 1, bytes + at];
    bytes += chunk.length;
    if (bytes > MOST_BYTES || lines > MOST_LINES || bytes - lineStart > LARGEST_MESSAGE) return flooded();
    yield chunk;
    // One agent's flood must not keep the proxy from everyone else's requests.
    await new Promise(setImmediate);
  }
}

/** Loads the `earlier` conversation again if the agent can, and otherwise begins a new one. */
export async function openConversation({ agent }: ClientConnection, cwd: string, earlier: string | undefined) {
  const { protocolVersion, agentCapabilities } = await agent.request("initialize", {
    protocolVersion: PROTOCOL_VERSION,
    clientCapabilities: { fs: { readTextFile: false, writeTextFile: false }, terminal: false },
  });
  if (protocolVersion !== PROTOCOL_VERSION) throw new Error(`it does not speak version ${PROTOCOL_VERSION} of ACP`);
  const place = { cwd, mcpServers: MCP_SERVERS };
  if (earlier !== undefined && agentCapabilities?.loadSession) {
    const loading = agent.request("session/load", { ...place, sessionId: earlier });
    if (
      await loading.then(
        () => true,
        () => false,
      )
    )
      return { sessionId: earlier, reloaded: true };
  }
  const { sessionId } = await agent.request<NewSessionResponse, NewSessionRequest>("session/new", place);
  if (typeof sessionId !== "string" || sessionId.length > 1000)
    throw new Error("it gave its conversation no usable id");
  return { sessionId, reloaded: false };
}

/** The sandbox and the grant are the boundary, so the answer is yes. Once, since "always" is written into settings. */
export function allowing({ options }: RequestPermissionRequest): RequestPermissionResponse {
  const option =
    options.find(({ kind }) => kind === "allow_once") ?? options.find(({ kind }) => kind === "allow_always");
  return { outcome: option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" } };
}
