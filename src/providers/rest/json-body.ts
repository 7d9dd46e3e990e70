import type { z } from "zod";
import { excessIn } from "../../platform/json.ts";
import type { SessionRequest } from "../../roles/provider.ts";
import { quoted, unclear } from "./refusals.ts";

export const TEXT_BODY_LIMIT = 1024 * 1024;
export const FILE_BODY_LIMIT = 32 * 1024 * 1024;

/** Exact, since Gitea picks a form parser when `form-urlencoded` appears anywhere in the header. */
const JSON_TYPE = /^application\/(?:vnd\.github(?:\.v3)?\+)?json(?: *; *charset="?utf-8"?)?$/i;

/** Forges read a form's fields as parameters, among them `sudo` and `_method`. */
export function requireJsonType(request: SessionRequest): void {
  if (request.hasBody && !JSON_TYPE.test(String(request.headers["content-type"]))) {
    throw unclear(request, "its body is not declared as JSON", "Send JSON with `Content-Type: application/json`.");
  }
}

/** Forges let the query stand in for fields of the body. */
export function requireKnownQuery(request: SessionRequest, known: readonly string[] = []): void {
  for (const name of request.query.keys()) {
    if (!known.includes(name)) {
      throw unclear(request, `this write takes no query parameter ${quoted(name)}`, "Put it in the JSON body.");
    }
  }
}

const utf8 = new TextDecoder("utf-8", { fatal: true });

/** No body reads as `{}`. Forward the result, never the original bytes, in which a forge may find other values. */
export async function readJsonBody<T>(request: SessionRequest, schema: z.ZodType<T>, limit: number): Promise<T> {
  requireJsonType(request);
  const bytes = request.hasBody ? await request.body(limit) : Buffer.alloc(0);
  const excess = excessIn(bytes.toString("latin1"));
  if (excess) throw unclear(request, `its body ${excess}`, "Send less at once.");
  let value: unknown;
  try {
    value = bytes.length > 0 ? JSON.parse(utf8.decode(bytes)) : undefined;
  } catch {
    throw unclear(request, "its body is not valid JSON", "Send one JSON value in UTF-8.");
  }
  return readFields(request, schema, value ?? {});
}

/** Names the first field that `schema` does not accept. */
export function readFields<T>(request: SessionRequest, schema: z.ZodType<T>, value: unknown): T {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;

  const issues = parsed.error.issues;
  const unknown = issues.find((issue) => issue.code === "unrecognized_keys");
  if (unknown) {
    const field = quoted([...unknown.path, unknown.keys[0]].join("."));
    throw unclear(
      request,
      `Purser does not accept the field ${field}`,
      "Leave it out, or check its spelling and case.",
    );
  }
  const place = issues[0]?.path.length ? `the field ${quoted(issues[0].path.join("."))}` : "its body";
  throw unclear(request, `${place} is wrong (${issues[0]?.message})`, "Correct it and send the request again.");
}
