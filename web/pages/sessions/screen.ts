import { FitAddon } from "@xterm/addon-fit";
import { Terminal } from "@xterm/xterm";
import "@xterm/xterm/css/xterm.css";
import type { TerminalSize } from "../../../src/sandbox/backend.ts";
import type { TerminalNews } from "../../../src/server/api/browser-terminal.ts";
import { openSocket, stream } from "../../api/index.ts";
import { pathTo } from "../../ui/index.ts";
import { strictDocument, strictly } from "./strict-styles.ts";

const FONT = { fontFamily: '"JetBrains Mono", ui-monospace, monospace', fontSize: 12.5 };

/** Programs choose their colours for a dark ground, so it is dark in both themes. */
const THEME = {
  ...{ background: "#0d0f12", foreground: "#e2e5e9", cursor: "#e2e5e9", selectionBackground: "#3563e066" },
  ...{ black: "#25282e", red: "#ff8f8a", green: "#5fcf91", yellow: "#e6b455" },
  ...{ blue: "#8aabff", magenta: "#bba0ff", cyan: "#62cfdc", white: "#d0d4da" },
  ...{ brightBlack: "#8b929c", brightRed: "#ffaba7", brightGreen: "#8be0b1", brightYellow: "#f2cd85" },
  ...{ brightBlue: "#b0c6ff", brightMagenta: "#d3c2ff", brightCyan: "#96e2eb", brightWhite: "#ffffff" },
};

const SCROLLBACK = 10_000;
const REPLAYED_BYTES = 2 * 1024 * 1024;
const AGAIN_MS = 1500;
/** A paste goes in pieces, each well within what the server takes at once. */
const PIECE_BYTES = 64 * 1024;
const FULL_RESET = "\x1bc";

export interface ScreenState {
  link: "connecting" | "live" | "lost" | "ended";
  /** Undefined for a session with no terminal of its own, whose output is laid out to fit. */
  size?: TerminalSize;
  warning?: string;
}

/** A terminal in an element, and its link to a session. */
export class Screen {
  /** It has seen the session end, so the log would add nothing. */
  complete = false;
  readonly #terminal = new Terminal({
    ...{ ...FONT, theme: THEME, lineHeight: 1.15, scrollback: SCROLLBACK, minimumContrastRatio: 4.5 },
    ...{ documentOverride: strictDocument, disableStdin: true, convertEol: true, cursorInactiveStyle: "none" },
    // A link's words need not be where it leads, and the session chose both.
    linkHandler: { activate() {} },
  });
  readonly #fitter = new FitAddon();
  readonly #resizes = new ResizeObserver(() => this.#state.size || this.#fitter.fit());
  readonly #tell: (state: ScreenState) => void;
  #state: ScreenState = { link: "connecting" };
  #socket: WebSocket | undefined;

  /** The cells are measured once, so the font must be there first. */
  static ready = document.fonts.load(`${FONT.fontSize}px ${FONT.fontFamily}`).catch(() => []);

  constructor(element: HTMLElement, tell: (state: ScreenState) => void, leave: () => void) {
    const terminal = this.#terminal;
    this.#tell = tell;
    terminal.loadAddon(this.#fitter);
    strictly(() => terminal.open(element));
    this.#fitter.fit();
    this.#resizes.observe(element);
    terminal.onData((text) => this.#type(new TextEncoder().encode(text)));
    terminal.onBinary((text) => this.#type(Uint8Array.from(text, (each) => each.charCodeAt(0))));
    terminal.attachCustomKeyEventHandler((event) => {
      // While it only watches, every key is the browser's, so Tab moves on.
      if (terminal.options.disableStdin) return false;
      if (!(event.ctrlKey && event.key === "]")) return true;
      if (event.type === "keydown") leave();
      return false;
    });
  }

  /** Follows a running session, across breaks, until the returned function is called. */
  follow(name: string): () => void {
    let timer: ReturnType<typeof setTimeout>;
    const following = new AbortController();
    const connect = () => {
      const socket = Object.assign(openSocket(pathTo`/sessions/${name}/attach`), { binaryType: "arraybuffer" });
      const on = <Type extends keyof WebSocketEventMap>(type: Type, hear: (event: WebSocketEventMap[Type]) => void) =>
        socket.addEventListener(type, hear, { signal: following.signal });
      this.#socket = socket;
      on("open", () => {
        // The server begins by drawing all that is on the screen.
        this.#terminal.write(FULL_RESET);
        this.complete = false;
        this.#set({ link: "live" });
      });
      on("message", ({ data }) =>
        typeof data === "string" ? this.#hear(JSON.parse(data)) : this.#terminal.write(new Uint8Array(data)),
      );
      on("close", () => {
        if (!this.complete) this.#set({ link: "lost" });
        timer = setTimeout(connect, AGAIN_MS);
      });
    };
    connect();
    // The session may be known to have ended a moment before its last output is here. The log then has that.
    return () => {
      following.abort();
      clearTimeout(timer);
      this.#socket?.close();
    };
  }

  /** Shows the end of an ended session's log. */
  async replay(name: string, signal: AbortSignal): Promise<void> {
    this.#set({ link: "ended" });
    if (this.complete) return;
    const log = await new Response(await stream("get /sessions/{name}/log", { name }, { signal })).arrayBuffer();
    this.#terminal.write(FULL_RESET);
    this.#terminal.write(
      log.byteLength > 0 ? new Uint8Array(log).subarray(-REPLAYED_BYTES) : "\x1b[90mIt printed nothing.",
    );
  }

  setTyping(typing: boolean): void {
    this.#terminal.options.disableStdin = !typing;
    if (typing) this.#terminal.focus();
  }

  /** Asks the session to take the element's size. Every terminal that is attached then shows it at that size. */
  fit(): void {
    const room = this.#fitter.proposeDimensions();
    if (room) this.#send(JSON.stringify({ columns: room.cols, rows: room.rows } satisfies TerminalSize));
  }

  close(): void {
    this.#resizes.disconnect();
    this.#terminal.dispose();
  }

  #hear(news: TerminalNews): void {
    if (news.type === "warning") this.#set({ warning: news.text });
    if (news.type === "end") {
      this.complete = true;
      this.#set({ link: "ended" });
    }
    if (news.type === "size") {
      this.#terminal.options.convertEol = false;
      this.#terminal.resize(news.size.columns, news.size.rows);
      this.#set({ size: news.size });
    }
  }

  #type(bytes: Uint8Array<ArrayBuffer>): void {
    for (let at = 0; at < bytes.length; at += PIECE_BYTES) this.#send(bytes.subarray(at, at + PIECE_BYTES));
  }

  #send(data: string | Uint8Array<ArrayBuffer>): void {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(data);
  }

  #set(change: Partial<ScreenState>): void {
    this.#state = { ...this.#state, ...change };
    this.#tell(this.#state);
  }
}
