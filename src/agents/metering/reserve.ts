import type { Inference, Model, ModelRouter } from "../../roles/model-router.ts";
import { ModelRefusal } from "../../sessions/model-traffic.ts";
import { DIALECTS } from "../traffic/dialects.ts";
import type { Expected } from "../traffic/reply.ts";
import { type Account, NOTHING, type Reservation } from "./account.ts";
import type { ModelRequest } from "./request.ts";
import type { SharedMonths } from "./shared-month.ts";

/** Where neither the request nor the catalogue says: what the largest models can write, and what nearly all accept. */
const UNKNOWN_OUTPUT = { most: 128_000, accepted: 16_384 };

export interface Proposed {
  inference: Inference;
  request: ModelRequest;
  model: Promise<Model>;
  subscribed: boolean;
  router: ModelRouter | undefined;
}

/** Sets aside what a call could use, and lowers its limit on output if it must. Throws when a budget cannot take it. */
export async function reserveFor(
  months: SharedMonths,
  account: Account,
  { inference: { kind, protocol }, request, model, subscribed, router }: Proposed,
): Promise<{ reservation: Reservation; expected: Expected }> {
  const dialect = DIALECTS[protocol];
  const forMoney = account.limits("usd") && !subscribed;
  const limited = forMoney || account.limits("tokens");
  const asked = dialect.outputLimit(request.body);
  const known = forMoney ? await model : limited && !asked ? await model.catch(() => undefined) : undefined;
  const price = forMoney && !request.surcharge ? known?.price : undefined;
  if (forMoney && !price) throw priceUnknown(request);

  const ceiling = asked || known?.maxOutputTokens;
  const output = kind === "embed" ? 0 : (ceiling ?? UNKNOWN_OUTPUT.most);
  const answers = dialect.answers?.(request.body) || 1;
  const reservation = await months.reserve(account, { input: request.input, output, answers, price });
  if ("code" in reservation) throw new ModelRefusal(reservation);

  const expected: Expected = { input: request.input.likely, unseenOutput: limited ? reservation.output * answers : 0 };
  if (!reservation.short) return { reservation, expected };
  const spent = account.shortOf(reservation.short);
  if (kind !== "generate" || router?.refusesOutputLimit) {
    const cutAt = { tokens: reservation.output, problem: spent };
    return { reservation, expected: { ...expected, cutAt } };
  }
  request.changed = true;
  if (dialect.limitOutput(request.body, Math.min(reservation.output, ceiling ?? UNKNOWN_OUTPUT.accepted)))
    return { reservation, expected };
  reservation.settle(NOTHING);
  throw new ModelRefusal(spent);
}

function priceUnknown({ model, surcharge }: ModelRequest): ModelRefusal {
  return new ModelRefusal({
    code: "price-unknown",
    message: `The price of "${model}"${surcharge ? ` with ${surcharge}` : ""} is unknown, and this session has a budget in dollars.`,
    fix: surcharge
      ? `Leave out ${surcharge}, or have the user set --budget-tokens instead.`
      : `Use another model. The user can give its price under [prices."${model}"] in config.toml, or set --budget-tokens instead.`,
  });
}
