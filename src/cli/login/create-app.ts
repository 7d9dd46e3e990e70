import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { html } from "hono/html";
import { Failure } from "../../platform/failure.ts";
import type { BrowserForm } from "../../roles/app-host.ts";
import type { SignedIn } from "../../server/control/sign-in.ts";
import type { Target } from "../../server/control/sign-in-target.ts";
import { api } from "../client.ts";
import { note } from "../output.ts";
import { canAsk, confirm } from "../prompts.ts";
import { chosen } from "../remote/choice.ts";
import { offerInBrowser } from "./browser.ts";
import { runDeviceFlow } from "./device-flow.ts";

const PATIENCE_MS = 30 * 60 * 1000;

interface Links {
  installUrl: string;
  settingsUrl?: string;
  /** Present for a service account, which is the App itself. */
  signedIn?: SignedIn;
}

/** Has the user's browser register an App, then leads them through the two steps that the forge leaves to them. */
export async function createApp(target: Target, organisation: string | undefined, optIns: string[]): Promise<SignedIn> {
  const { installUrl, settingsUrl, signedIn } = await register(target, organisation, optIns);
  if (signedIn)
    return { ...signedIn, notes: [`The App is created. Install it on your repositories, at ${installUrl}`] };
  note(
    [
      "The App is created. Two steps are left:",
      `  1. Tick "Enable Device Flow" and save, at ${settingsUrl}`,
      `  2. Install it on your repositories, at ${installUrl}`,
    ].join("\n"),
  );
  for (;;) {
    if (canAsk() && !(await confirm("Done both, and ready to sign in?", true))) {
      throw new Failure({
        code: "cancelled",
        message: "The App is saved, and nobody is signed in yet.",
        fix: `When you are ready: purser login ${target.name}`,
      });
    }
    try {
      return await runDeviceFlow(target, undefined);
    } catch (error) {
      if (!(error instanceof Failure) || error.problem.code !== "device-flow-disabled" || !canAsk()) throw error;
      note(error.problem.message);
    }
  }
}

async function register(target: Target, organisation: string | undefined, optIns: string[]): Promise<Links> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  try {
    const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    // Only whoever was shown the address knows this, so no other page or local user can slip in an App of their own.
    const state = randomBytes(16).toString("hex");
    const name = `purser-${randomBytes(4).toString("hex")}`;
    const form = await api("post /sign-in/app/form", {
      target,
      name,
      organisation,
      optIns,
      state,
      redirectUrl: `${origin}/created`,
    });

    const created = Promise.withResolvers<Links>();
    server.on("request", async (request, response) => {
      const { pathname, searchParams } = URL.parse(request.url ?? "/", origin) ?? new URL(origin);
      const show = async (status: number, content: unknown, then = () => {}) =>
        response
          .writeHead(status, { "content-type": "text/html; charset=utf-8", connection: "close" })
          .end(String(await page(content)), then);
      const code = searchParams.get("code");
      if (searchParams.get("state") !== state) return show(404, "This is not the address that Purser printed.");
      if (pathname !== "/created" || !code) return show(200, formPage(form));
      await api("post /sign-in/app", { target, code }).then(
        (links) => show(200, stepsPage(links), () => created.resolve(links)),
        (error: Error) => show(502, error.message, () => created.reject(error)),
      );
    });
    const start = `${origin}/?state=${state}`;
    note(`Open ${start} in a browser on this machine to create the App.`);
    await offerInBrowser(start);
    const late = new Failure({
      code: "timed-out",
      message: "No App was created in 30 minutes.",
      fix: "Run the command again.",
    });
    setTimeout(() => created.reject(late), PATIENCE_MS).unref();
    return await created.promise;
  } finally {
    server.close().closeAllConnections();
  }
}

function page(content: unknown) {
  return html`<!doctype html><html lang="en"><meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">
<meta name="referrer" content="no-referrer"><title>Purser</title>
<body style="font: 1.1rem/1.6 system-ui; max-width: 36rem; margin: 15vh auto; padding: 1rem">${content}</body></html>`;
}

function formPage({ url, fields }: BrowserForm) {
  const inputs = Object.entries(fields).map(
    ([name, value]) => html`<input type="hidden" name="${name}" value="${value}">`,
  );
  return html`<h1>Create your App</h1>
<p>It belongs to you, and its keys stay ${chosen.server ? `on ${chosen.server}` : "on this machine"}. You can rename it on the next page.</p>
<form method="post" action="${url}">${inputs}<button autofocus style="font: inherit; padding: .4rem 1rem">Continue to ${new URL(url).host}</button></form>`;
}

function stepsPage({ installUrl, settingsUrl, signedIn }: Links) {
  if (signedIn)
    return html`<h1>The App is created</h1><p><a href="${installUrl}">Install it</a> on your team's repositories.</p>`;
  return html`<h1>The App is created</h1><ol>
<li><a href="${settingsUrl}" target="_blank">Open its settings</a>, tick <b>Enable Device Flow</b>, and save.</li>
<li><a href="${installUrl}" target="_blank">Install it</a> on the repositories that you work on.</li>
<li>Return to the terminal to sign in.</li></ol>`;
}
