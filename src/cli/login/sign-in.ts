import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { errnoOf, Failure, usageFailure } from "../../platform/failure.ts";
import { printable } from "../../platform/text.ts";
import { FORGE_MANIFESTS } from "../../providers/manifests.ts";
import type { Options, SignedIn } from "../../server/control/sign-in.ts";
import type { Target } from "../../server/control/sign-in-target.ts";
import { api, place } from "../client.ts";
import { note } from "../output.ts";
import { askText, canAsk, choose, readSecret } from "../prompts.ts";
import { createApp } from "./create-app.ts";
import { runDeviceFlow } from "./device-flow.ts";

export interface Choices {
  method?: string;
  username?: string;
  organisation?: string;
  optIns?: string[];
  clientId?: string;
}

export function describeSignIn({ connection, tenant, login }: SignedIn): string {
  return printable(`Signed in to ${connection}${tenant ? `/${tenant}` : ""}${login ? ` as ${login}` : ""}.`);
}

export async function signIn(given: Target, choices: Choices): Promise<SignedIn> {
  const { target, options } = await identify(given);
  const withToken = (token: string) =>
    api("post /sign-in/token", { target, token, username: choices.username, ...place() });
  const method = choices.method ?? (await chooseMethod(options));

  let result: SignedIn;
  if (method === "with-token") result = await withToken(await readToken(options));
  else if (method === "subscription") result = await api("post /sign-in/subscription", { target, ...place() });
  else if (method === "from-gh") result = await withToken(await tokenFromGh(options.connection));
  else if (method === "create-app") result = await createApp(target, choices.organisation, choices.optIns ?? []);
  else if (method === "register") result = await runDeviceFlow(target, await askClientId(options));
  else result = await runDeviceFlow(target, choices.clientId);
  result.notes.forEach(note);
  return result;
}

async function identify(target: Target): Promise<{ target: Target; options: Options }> {
  try {
    return { target, options: await api("post /sign-in/options", { target }) };
  } catch (error) {
    if (!(error instanceof Failure) || error.problem.code !== "provider-needed" || !canAsk()) throw error;
    const kinds = FORGE_MANIFESTS.map(({ id, title }) => ({ value: id, label: title }));
    return identify({ ...target, provider: await choose(`What kind of host is ${printable(target.name)}?`, kinds) });
  }
}

async function chooseMethod({ connection, apps, subscription }: Options): Promise<string> {
  if (apps?.saved) return "device";
  if (!canAsk()) {
    const flags = apps
      ? `${apps.registration ? "--client-id" : "--create-app, --from-gh"} or --with-token`
      : `--with-token${subscription ? " or --subscription" : ""}`;
    throw usageFailure(`There is no terminal on which to ask how to sign in to ${connection}.`, `Add ${flags}.`);
  }
  if (subscription) {
    return choose(`How do you want to sign in to ${connection}?`, [
      { value: "with-token", label: "Paste an API key" },
      {
        value: "subscription",
        label: `Use my ${subscription} subscription`,
        hint: "see docs/sessions/agents.md#terms",
      },
    ]);
  }
  if (!apps) return "with-token";
  if (apps.registration) {
    return choose(`How do you want to sign in to ${connection}?`, [
      { value: "with-token", label: "Paste a token", hint: "quickest" },
      { value: "register", label: "Register my own application", hint: "short-lived tokens that renew themselves" },
    ]);
  }
  return choose(`How do you want to sign in to ${connection}?`, [
    {
      value: "create-app",
      label: "Create my own App",
      hint: "short-lived tokens, narrowed to each session's repositories",
    },
    { value: "from-gh", label: "Use my gh login", hint: "quickest" },
    { value: "with-token", label: "Paste a token" },
  ]);
}

async function askClientId({ apps }: Options): Promise<string> {
  if (apps?.registration) note(apps.registration);
  return (await askText("The application's id")).trim();
}

async function readToken({ connection, tokenUrl }: Options): Promise<string> {
  if (tokenUrl && canAsk()) note(`Make a token at ${tokenUrl}`);
  return readSecret(`Token for ${connection}`);
}

async function tokenFromGh(host: string): Promise<string> {
  try {
    return (await promisify(execFile)("gh", ["auth", "token", "--hostname", host])).stdout;
  } catch (error) {
    throw new Failure({
      code: "gh-has-no-token",
      message: errnoOf(error) === "ENOENT" ? "gh is not installed." : `gh is not signed in to ${host}.`,
      fix: `Run gh auth login --hostname ${host} first, or use --with-token.`,
    });
  }
}
