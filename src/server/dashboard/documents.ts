import type { Context } from "hono";
import { html } from "hono/html";
import type { Problem } from "../../platform/failure.ts";
import { builtDashboard } from "./assets.ts";

// `html` escapes every value that is put into it, and nothing here asks it not to.

export type View = ReturnType<typeof html>;

async function document(title: string, head: View | string, body: View) {
  const { style, theme, icon } = await builtDashboard();
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<link rel="icon" href="${icon}">
<link rel="stylesheet" href="${style}">
<script src="${theme}"></script>
${head}
</head>
<body>${body}</body>
</html>`;
}

/** The same for every page of the dashboard, and it holds nobody's data. */
export async function shell(c: Context, site: "server" | "own"): Promise<Response> {
  const { script, preloads } = await builtDashboard();
  const head = html`<meta name="purser-site" content="${site}" nonce="${c.get("secureHeadersNonce")}">
<script type="module" src="${script}"></script>
${preloads.map((each) => html`<link rel="modulepreload" href="${each}">`)}`;
  const body = html`<div id="root"></div><noscript>Purser's dashboard needs JavaScript.</noscript>`;
  return c.html(document("Purser", head, body));
}

/** A page that needs no script: one step of signing in, or a refusal. */
export function plainPage(title: string, content: View): View {
  const card = html`<div class="card stack"><h1>${title}</h1>${content}</div>`;
  return document(`${title} · Purser`, "", html`<main class="door"><a class="brand" href="/">Purser</a>${card}</main>`);
}

export function problemPage({ message, fix }: Problem): View {
  return plainPage(message, html`<p class="quiet">${fix}</p>`);
}
