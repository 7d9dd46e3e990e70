import { Hono, type MiddlewareHandler } from "hono";
import { isAdmin, SERVICE_OWNER } from "../../../identity/principal.ts";
import { Failure, type Problem } from "../../../platform/failure.ts";
import type { Services } from "../../api/context.ts";
import { BROWSER_HEADER } from "../../api/protocol.ts";
import { assetRoutes } from "../../dashboard/assets.ts";
import { shell } from "../../dashboard/documents.ts";
import { pageErrors, pageGuards } from "../../dashboard/guards.ts";
import { isConfidential } from "../address.ts";
import { SIGNED_OUT } from "../browsers.ts";
import { answerCode, askerOf, spellCode } from "../device-codes.ts";
import { recordChange } from "../record.ts";
import { formIn, orAgain } from "./forms.ts";
import { signInPages } from "./sign-in.ts";
import { askerView, chatLinkView, codeView, doneView } from "./views.ts";
import { type PageEnv, type Visit, Visitors } from "./visitors.ts";

const NOT_CONFIDENTIAL: Problem = {
  code: "needs-https",
  message: "Nobody can sign in here, since this server's public URL is not HTTPS.",
  fix: "Put it behind a proxy that speaks HTTPS, and name that with --public-url.",
};

const CHAT_LINK_VOID: Problem = {
  code: "link-void",
  message: "This link has been used, or has lapsed.",
  fix: "Mention Purser in chat again for a new one.",
};

/** All that a server shows in a browser. */
export function createPages(services: Services): Hono<PageEnv> {
  const { accounts, broker, team, log } = services;
  const { store } = accounts;
  const publicUrl = team.requireServer();
  const visitors = new Visitors(services);
  const principalOf = ({ var: { member } }: Visit) => ({ kind: "person", owner: member.owner, member }) as const;

  const ownFormsOnly: MiddlewareHandler<PageEnv> = async (c, next) => {
    if (!isConfidential(publicUrl)) throw new Failure(NOT_CONFIDENTIAL);
    if (["GET", "HEAD"].includes(c.req.method) || c.req.header("origin") === publicUrl) return next();
    throw new Failure({
      code: "wrong-origin",
      message: "That form did not come from this server's own address.",
      fix: `Open ${publicUrl} and try again.`,
    });
  };

  const membersOnly: MiddlewareHandler<PageEnv> = async (c, next) => {
    const holder = await visitors.holder(c);
    const followsLink = c.req.method === "GET" && !c.req.header(BROWSER_HEADER);
    if (holder && (followsLink || (await visitors.hasPageKey(c)))) {
      c.set("member", holder.member);
      return next();
    }
    if (!followsLink) throw new Failure(SIGNED_OUT);
    const { pathname, search } = new URL(c.req.url);
    return c.redirect(`/sign-in?${new URLSearchParams({ next: pathname + search })}`);
  };

  async function chatUserAt(c: Visit, use: "read" | "take") {
    const asked = await store.tickets[use]("chat", c.req.param("secret") ?? "");
    if (asked) return asked;
    throw new Failure(CHAT_LINK_VOID);
  }

  const approvalPages = broker.page.routesFor({
    kind: "server",
    originOf: () => publicUrl,
    async visitorOf(c, approval) {
      const principal = principalOf(c as unknown as Visit);
      const forService = isAdmin(principal) && (await store.approvals.find(SERVICE_OWNER, approval));
      return { owner: forService ? SERVICE_OWNER : principal.owner, login: principal.member.login };
    },
  });

  const app = new Hono<PageEnv>()
    .use(...pageGuards({ hasForms: true }))
    .route("/", assetRoutes)
    .use(ownFormsOnly)
    .route("/", signInPages(services, visitors))
    .use(membersOnly)
    .route("/", approvalPages)
    .get("/device", (c) => c.html(codeView()))
    .post("/device", async (c) => {
      const { code = "" } = await formIn(c);
      const ask = async () => c.html(askerView(c.var.member, spellCode(code), (await askerOf(store, code)).name));
      return orAgain(c, ask, (problem) => codeView(code, problem));
    })
    .post("/device/answer", async (c) => {
      const { code = "", answer } = await formIn(c);
      await answerCode(store, code, answer === "yes" ? c.var.member : undefined);
      return c.html(
        answer === "yes"
          ? doneView("The terminal is signed in", "You can close this page.")
          : doneView("The terminal was refused", "It has no access, and its code no longer works."),
      );
    })
    .get("/link/:secret", async (c) => c.html(chatLinkView(c.var.member, await chatUserAt(c, "read"))))
    .post("/link/:secret", async (c) => {
      const { connection, user, name } = await chatUserAt(c, "take");
      await store.members.linkChat({ connection, chat_user: user, name, owner: c.var.member.owner });
      await recordChange(accounts, principalOf(c), "link-chat", `${name} (${user}) on ${connection}`);
      return c.html(doneView("Linked", "Go back to the chat, and ask again."));
    })
    .get("*", (c) => shell(c, "server"));
  return pageErrors(app, (err) => log.error({ err }, "a page failed"));
}
