import { hash } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { parseJson } from "../../agents/traffic/json.ts";
import type { Problem } from "../../platform/failure.ts";
import { excessIn } from "../../platform/json.ts";
import { printable, shorten, spellSize } from "../../platform/text.ts";
import type { Delivery, Reading } from "../../roles/events.ts";
import { repositoryOf } from "./happenings.ts";
import type { Door, Hooks, OpenedHook } from "./hooks.ts";
import type { Inbox } from "./inbox.ts";
import { proves } from "./schemes.ts";

/** GitHub's own limit, which is the highest of any sender's. */
export const LARGEST_DELIVERY = 25 * 1024 * 1024;

/** Anyone can send a body, so the memory and the hashing that unproven ones can cost are bounded. */
const MOST_BYTES_IN_HAND = 8 * LARGEST_DELIVERY;
const MOST_BYTES_HASHED = 4 * LARGEST_DELIVERY;
const SMALL_BODY = 128 * 1024;

/** Every forge names the repository within this much of a delivery's start. */
const OPENING_BYTES = 8192;

type Parts = { hooks: Hooks; events: Inbox };

type Status = 400 | 401 | 404 | 413 | 503;

export interface Answer {
  status: 200 | Status;
  body: object;
}

const refusal = (status: Status, error: Problem): Answer => ({ status, body: { error, kind: "failed" } });

const TOO_LARGE = refusal(413, {
  code: "delivery-too-large",
  message: `The delivery is larger than ${spellSize(LARGEST_DELIVERY)}.`,
  fix: "Send less. A forge's event is found by the next poll.",
});

const BUSY = refusal(503, {
  code: "busy",
  message: "Too many large deliveries are arriving at once.",
  fix: "Send it again.",
});

const CUT_SHORT = refusal(400, { code: "cut-short", message: "The delivery broke off.", fix: "Send it again." });

const NOT_PROVEN = refusal(401, {
  code: "bad-signature",
  message: "The delivery does not prove a secret that Purser holds for this connection, or its signed time is off.",
  fix: "Check the sender's clock, or make a new secret with purser webhook add. purser webhook shows their state.",
});

const NOT_JSON = refusal(400, {
  code: "malformed-delivery",
  message: "The delivery's body is not JSON.",
  fix: "Set the hook's content type to application/json.",
});

let bytesInHand = 0;

/** Verifies, stores, and only then answers. The work comes after. */
export async function receive(parts: Parts, connection: string, request: IncomingMessage): Promise<Answer> {
  const door = await parts.hooks.door(connection);
  if (!door) {
    const message = `There is no connection called ${printable(shorten(connection, 100))}.`;
    return refusal(404, { code: "no-such-connection", message, fix: "purser webhook lists the addresses." });
  }
  if (Number(request.headers["content-length"]) > LARGEST_DELIVERY) return TOO_LARGE;

  const chunks: Buffer[] = [];
  let size = 0;
  try {
    const refused = await new Promise<Answer | undefined>((resolve) => {
      request.on("data", function take(chunk: Buffer) {
        size += chunk.length;
        bytesInHand += chunk.length;
        chunks.push(chunk);
        if (size <= SMALL_BODY || (size <= LARGEST_DELIVERY && bytesInHand <= MOST_BYTES_IN_HAND)) return;
        request.off("data", take);
        resolve(size > LARGEST_DELIVERY ? TOO_LARGE : BUSY);
      });
      request.once("end", () => resolve(undefined)).once("close", () => resolve(CUT_SHORT));
      if (request.destroyed) resolve(CUT_SHORT);
    });
    const header = (name: string) => request.headers[name]?.toString();
    return refused ?? (await admit(parts, door, header, Buffer.concat(chunks)));
  } finally {
    bytesInHand -= size;
  }
}

async function admit({ hooks, events }: Parts, door: Door, header: Delivery["header"], body: Buffer): Promise<Answer> {
  const hook = provenHook(door.hooks, header, body) ?? provenHook(await door.newerHooks(), header, body);
  if (!hook) return NOT_PROVEN;
  const json = jsonIn(body, header("content-type"));
  const excess = excessIn(json);
  if (excess)
    return refusal(400, { code: "malformed-delivery", message: `The delivery's JSON ${excess}.`, fix: "Send less." });
  const payload = parseJson(json);
  if (payload === undefined) return NOT_JSON;
  const reading = door.source.read({ header, payload });
  if (reading.answer) return { status: 200, body: reading.answer };

  const ignoredBecause = reasonToIgnore(reading, hook);
  const repository = hook.repository || reading.repository;
  const id = reading.id || hash("sha256", body).slice(0, 32);
  const { outcome, wantsPoll } = await events.accept(door.connection, {
    via: "hook",
    sightings: ignoredBecause ? [] : reading.sightings,
    delivery: { id, type: reading.type, repository, ignoredBecause },
  });
  if (wantsPoll || reading.wantsPoll)
    await hooks.poller.hasten({ connection: door.connection, repository: repository ?? "" });
  return { status: 200, body: { id, outcome, reason: outcome === "ignored" ? ignoredBecause : undefined } };
}

/** The body only orders the secrets that are tried, so that a thousand hooks cost little more than one. */
function provenHook(hooks: OpenedHook[], header: Delivery["header"], body: Buffer): OpenedHook | undefined {
  const opening = body.toString("utf8", 0, OPENING_BYTES).toLowerCase();
  const named = new Set(
    hooks.filter(({ repository }) => opening.includes(repository.slice(repository.lastIndexOf("/") + 1))),
  );
  return [...named, ...hooks.filter((hook) => !named.has(hook))]
    .slice(0, MOST_BYTES_HASHED / Math.max(1, body.length))
    .find(({ proof }) => proves(proof, header, body, Date.now()));
}

/** `curl -d` calls JSON a form. */
function jsonIn(body: Buffer, contentType = ""): string {
  const text = new TextDecoder().decode(body);
  const isForm = contentType.startsWith("application/x-www-form-urlencoded") && !/^\s*[[{]/.test(text);
  return (isForm && new URLSearchParams(text).get("payload")) || text;
}

function reasonToIgnore({ sightings, lacks, repository, wantsPoll }: Reading, hook: OpenedHook): string | undefined {
  // Whoever administers one repository can learn its secret, and must not speak for another with it.
  const spokenOf = sightings.map((sighting) =>
    sighting.kind === "topic" ? repository : repositoryOf(sighting.happening),
  );
  if (hook.repository && spokenOf.some((path) => path !== hook.repository)) {
    const other = shorten(repository ?? "something else", 200);
    return `It has the secret of ${hook.repository}, but is about ${other}. After a rename, run purser webhook add again.`;
  }
  if (wantsPoll && sightings.length === 0) return "It says too little, so a poll finds what happened.";
  if (lacks) return `Purser cannot read its ${shorten(lacks, 200)}.`;
  return sightings.length === 0 ? "Purser has no use for this kind of delivery." : undefined;
}
