import { parseAuthority } from "../platform/authority.ts";

export interface RemoteUrl {
  transport: "https" | "http" | "ssh" | "git";
  host: string;
  port?: number;
  /** Decoded, with no slash at either end. */
  path: string;
  /** Everything before the path, exactly as written. */
  start: string;
}

const WITH_SCHEME = /^((https?|ssh|git|git\+ssh|ssh\+git):\/\/([^/]*@)?([^/@]+)\/)([^?#]*)/i;
const SCP_STYLE = /^((?:[^/@:]+@)?([^/@:]{2,}):\/?)(?!\/|:)(.*)$/;

/** Before the `@`, these make git take a part of the user's name for the host. It decodes all but a web address first. */
const ENDS_WEB_HOST = /[?#]/;
const ENDS_GIT_HOST = /\[|%(?:2f|5b)/i;

/** Reads a clone or web URL. Undefined for a local path, or anything else that names no host. */
export function parseRemoteUrl(url: string): RemoteUrl | undefined {
  const text = url.trim();
  const [, fullStart, scheme, user = "", fullHost, fullPath] = WITH_SCHEME.exec(text) ?? [];
  const [, scpStart, scpHost, scpPath] = scheme ? [] : (SCP_STYLE.exec(text) ?? []);
  const start = fullStart ?? scpStart;
  const authority = parseAuthority(fullHost ?? scpHost ?? "");
  if (!start || !authority) return undefined;
  const named = scheme?.toLowerCase();
  const transport = named === "https" || named === "http" || named === "git" ? named : "ssh";
  if ((transport.startsWith("http") ? ENDS_WEB_HOST : ENDS_GIT_HOST).test(scpStart ?? user)) return undefined;
  try {
    const path = decodeURIComponent(fullPath ?? scpPath ?? "").replace(/^\/+|\/+$/g, "");
    return { transport, ...authority, path, start };
  } catch {
    return undefined;
  }
}
