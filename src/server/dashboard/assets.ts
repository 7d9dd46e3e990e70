import { readFile } from "node:fs/promises";
import { extname, join } from "node:path";
import { promisify } from "node:util";
import { brotliCompress, constants, gzip } from "node:zlib";
import { Hono } from "hono";
import { accepts } from "hono/accepts";
import { getMimeType } from "hono/utils/mime";

/** What the build leaves beside the daemon. It is one file, so that no page is ever made of two versions. */
export interface BuiltDashboard {
  /** Each is an address under /assets, with a hash of its content. */
  script: string;
  style: string;
  theme: string;
  icon: string;
  /** What the script imports at once. */
  preloads: string[];
  /** In base64, by address. */
  files: Record<string, string>;
}

let built: Promise<BuiltDashboard> | undefined;

/** Read when the first browser comes, since most daemons never see one. */
export function builtDashboard(): Promise<BuiltDashboard> {
  built ??= readFile(join(import.meta.dirname, "dashboard.json"), "utf8").then(JSON.parse, (error) => {
    built = undefined;
    throw error;
  });
  return built;
}

const ENCODERS = {
  br: (bytes: Buffer) => promisify(brotliCompress)(bytes, { params: { [constants.BROTLI_PARAM_QUALITY]: 9 } }),
  gzip: (bytes: Buffer) => promisify(gzip)(bytes),
  identity: async (bytes: Buffer) => bytes,
};

const encoded = new Map<string, Promise<Buffer>>();

/** They are the same for everybody, so they need no sign-in and may be cached for good. */
export const assetRoutes = new Hono().get("/assets/:name", async (c) => {
  const { path } = c.req;
  const content = (await builtDashboard()).files[path];
  if (content === undefined) return c.text("There is no such file.", 404);
  const supports = extname(path) === ".woff2" ? [] : ["br", "gzip"];
  const encoding = accepts(c, {
    ...{ header: "Accept-Encoding", supports, default: "identity" },
    match: (offered) => supports.find((each) => offered.some(({ type, q }) => type === each && q > 0)) ?? "identity",
  }) as keyof typeof ENCODERS;
  const body = encoded.get(encoding + path) ?? ENCODERS[encoding](Buffer.from(content, "base64"));
  encoded.set(encoding + path, body);
  return c.body(new Uint8Array(await body), 200, {
    "content-type": getMimeType(path) ?? "application/octet-stream",
    "cache-control": "public, max-age=31536000, immutable",
    vary: "accept-encoding",
    ...(encoding !== "identity" && { "content-encoding": encoding }),
  });
});
