import { html } from "hono/html";
import type { Member } from "../../../identity/principal.ts";
import type { Problem } from "../../../platform/failure.ts";
import { reveal } from "../../../platform/reveal.ts";
import { plainPage as page, type View } from "../../dashboard/documents.ts";

// `html` escapes every value that is put into it, and nothing here asks it not to.

const alert = (problem: Problem | undefined) =>
  problem && html`<p class="notice tone-bad" role="alert">${problem.message} ${problem.fix}</p>`;

const field = (label: string, control: View) =>
  html`<div class="field"><label><span>${label}</span>${control}</label></div>`;

const hidden = (name: string, value: string) => html`<input type="hidden" name="${name}" value="${value}">`;

const secretField = (name: string, label: string) =>
  field(label, html`<input type="password" name="${name}" autocomplete="off">`);

const textField = (name: string, label: string, value = "", placeholder = "") =>
  field(
    label,
    html`<input name="${name}" value="${value}" placeholder="${placeholder}" autocomplete="off" autocapitalize="off" spellcheck="false">`,
  );

export interface WayIn {
  forge: string;
  byToken: boolean;
  tokenUrl: string | undefined;
}

export function signInView(ways: WayIn[], next: string, problem?: Problem): View {
  const wayView = ({ forge, byToken, tokenUrl }: WayIn) =>
    byToken
      ? html`<form method="post" action="/sign-in/token" class="stack">${hidden("forge", forge)}${hidden("next", next)}
${secretField("token", `A token for ${forge}`)}
<p class="hint">${tokenUrl && html`<a href="${tokenUrl}">Make one</a>. `}The server keeps it encrypted, and uses it for the work that you ask for.</p>
<div class="actions"><button class="button primary">Sign in</button></div></form>`
      : html`<div class="actions"><a class="button primary" href="/sign-in/start?${new URLSearchParams({ forge, next })}">Sign in with ${forge}</a></div>`;
  return page(
    "Sign in",
    ways.length === 0
      ? html`<p class="quiet">Nobody has been admitted yet. The first admin uses the link that <code>purser serve</code> printed when it started.</p>`
      : html`<p class="quiet">This server is for the people whom its admins have admitted.</p>${alert(problem)}${ways.map(wayView)}`,
  );
}

export interface Setup {
  providers: { id: string; title: string }[];
  callbackUrl: string;
  typed: Record<string, string | undefined>;
}

export function setupView({ providers, callbackUrl, typed }: Setup, problem?: Problem): View {
  const options = providers.map(
    ({ id, title }) => html`<option value="${id}" ${id === typed.provider && "selected"}>${title}</option>`,
  );
  return page(
    "Set up this server",
    html`<p class="quiet">Sign in with your account at the team's forge, and you become the first admin. This link works once.</p>${alert(problem)}
<form method="post" class="stack">
${textField("host", "The forge's address", typed.host, "git.example.com")}
${field("Its kind", html`<select name="provider"><option value="">Detect from the address</option>${options}</select>`)}
<h2>An application, for everybody to sign in through</h2>
<p class="hint">Register an OAuth application at the forge, with this as its callback URL:</p>
<pre class="code-block">${callbackUrl}</pre>
${textField("clientId", "Client id", typed.clientId)}
${secretField("clientSecret", "Client secret")}
<details><summary>Use a token instead</summary>
<p class="hint">Without an application, each member signs in by pasting a token of their own. One can be added later.</p>
${secretField("token", "Your token")}
</details>
<div class="actions"><button class="button primary">Continue</button></div>
</form>`,
  );
}

export function onwardView(forge: string, url: string): View {
  return page(
    `Sign in at ${forge}`,
    html`<p class="quiet">The account that you sign in with becomes the first admin. If ${forge} does not know the application, go back and check its client id and callback URL.</p>
<div class="actions"><a class="button primary" href="${url}">Sign in with ${forge}</a></div>`,
  );
}

export function codeView(typed = "", problem?: Problem): View {
  return page(
    "Sign in a terminal",
    html`<p class="quiet">Enter the code that <code>purser login</code> shows you.</p>${alert(problem)}
<form method="post" action="/device" class="stack">
${field("Code", html`<input name="code" class="code" value="${typed}" placeholder="XXXX-XXXX" maxlength="20" required autofocus autocomplete="off" autocapitalize="characters" spellcheck="false">`)}
<div class="actions"><button class="button primary">Continue</button></div></form>`,
  );
}

export function askerView({ login }: Member, code: string, name: string): View {
  return page(
    "Let this terminal act as you?",
    html`<dl class="facts"><dt>Code</dt><dd class="mono">${code}</dd><dt>It calls itself</dt><dd>${reveal(name)}</dd><dt>Will act as</dt><dd>${login}</dd></dl>
<p>It will be able to do all that you can here. Go on only if you ran <code>purser login</code> yourself just now, and not if somebody sent you the code.</p>
<form method="post" action="/device/answer" class="actions">${hidden("code", code)}
<button name="answer" value="no" class="button">Refuse</button><button name="answer" value="yes" class="button primary">Sign it in</button></form>`,
  );
}

export function chatLinkView(
  { login }: Member,
  { connection, user, name }: { connection: string; user: string; name: string },
): View {
  return page(
    "Is this you in chat?",
    html`<dl class="facts"><dt>Chat</dt><dd>${connection}</dd><dt>User</dt><dd>${reveal(name)} (${reveal(user)})</dd><dt>Will act as</dt><dd>${login}</dd></dl>
<p>Whatever that user asks of Purser will be done with your access. Go on only if Purser itself gave you this link, and not if somebody passed it on.</p>
<form method="post" class="actions"><a class="button" href="/">Cancel</a><button class="button primary">Link it</button></form>`,
  );
}

export function doneView(title: string, text: string): View {
  return page(title, html`<p class="quiet">${text}</p>`);
}

export function troubleView({ message, fix }: Problem, back: string): View {
  return page(
    "That did not work",
    html`<p role="alert">${message} ${fix}</p><div class="actions"><a class="button" href="${back}">Back</a></div>`,
  );
}
