import { usageFailure } from "../../platform/failure.ts";
import type { Environment } from "../../platform/paths.ts";
import { printable } from "../../platform/text.ts";
import { parseServerUrl } from "./address.ts";

// The CLI loads this file, so it imports nothing heavy.

export const DEFAULT_LISTEN = "127.0.0.1:7420";

export const DEFAULT_CAPACITY = 200;

export interface ListenAddress {
  host: string;
  port: number;
}

/** How `purser serve` was asked to run. */
export interface Serving extends ListenAddress {
  /** Without one, the server is reached on this machine. */
  publicUrl: string | undefined;
  capacity: number;
  peer: { listen: ListenAddress; address: string } | undefined;
  metrics: ListenAddress | undefined;
  drainMs: number;
}

type Flag = "listen" | "public-url" | "capacity" | "peer-listen" | "peer-address" | "metrics-listen" | "drain-seconds";

/** Each flag is also a variable, such as PURSER_PUBLIC_URL. An empty one counts as unset. */
export function servingFrom(flags: Partial<Record<Flag, string>>, env: Environment): Serving {
  function read<T>(flag: Flag, parse: (typed: string, name: string) => T): T | undefined {
    const variable = `PURSER_${flag.toUpperCase().replace("-", "_")}`;
    const typed = flags[flag] ?? (env[variable]?.trim() || undefined);
    return typed === undefined ? undefined : parse(typed, flags[flag] === undefined ? variable : `--${flag}`);
  }
  return {
    ...(read("listen", parseListen) ?? parseListen(DEFAULT_LISTEN)),
    publicUrl: read("public-url", parseServerUrl),
    capacity: read("capacity", wholeNumber(100_000)) ?? DEFAULT_CAPACITY,
    peer: peerFrom(read("peer-listen", parseListen), read("peer-address", parseListen)),
    metrics: read("metrics-listen", parseListen),
    drainMs: 1000 * (read("drain-seconds", wholeNumber(3600)) ?? 0),
  };
}

/** An IPv6 host may come without its brackets, as it does from a template that knows only a pod's address. */
export function parseListen(typed: string, name = "The address"): ListenAddress {
  const [, bracketed, bare, plain, digits] =
    /^(?:\[([\da-f:.]+)\]:|((?:[\da-f]*:){2,7}[\da-f.]*):|([\w.-]*):)?(\d{1,5})$/i.exec(typed.trim()) ?? [];
  if (digits === undefined || Number(digits) > 65535)
    throw usageFailure(
      `${name} is "${printable(typed)}", which is no host and port.`,
      `Write HOST:PORT, such as ${DEFAULT_LISTEN}.`,
    );
  return { host: bracketed ?? bare ?? (plain === "" ? "0.0.0.0" : (plain ?? "127.0.0.1")), port: Number(digits) };
}

export const wholeNumber = (most: number) => (typed: string, name: string) => {
  if (/^\d+$/.test(typed.trim()) && Number(typed) <= most) return Number(typed);
  throw usageFailure(`${name} is "${printable(typed)}".`, `Write a whole number from 0 to ${most}.`);
};

function peerFrom(listen: ListenAddress | undefined, reached = listen): Serving["peer"] {
  if (!reached) return undefined;
  if (!listen) throw usageFailure("Nothing listens at the --peer-address.", "Add --peer-listen HOST:PORT.");
  const { host, port } = reached;
  if (["0.0.0.0", "::"].includes(host) || port === 0 || listen.port === 0)
    throw usageFailure(
      "The other servers need a fixed address of this one to call.",
      "Name a port with --peer-listen, and this machine's own address with --peer-address HOST:PORT.",
    );
  return { listen, address: `${host.includes(":") ? `[${host}]` : host}:${port}` };
}
