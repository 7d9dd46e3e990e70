import { Hono } from "hono";
import type { Member } from "../../../identity/principal.ts";
import { SERVICE_OWNER } from "../../../identity/principal.ts";
import { Failure, type Problem, usageFailure } from "../../../platform/failure.ts";
import { webUrlOf } from "../../../providers/base-path.ts";
import { FORGE_MANIFESTS, manifestOf } from "../../../providers/manifests.ts";
import type { Services } from "../../api/context.ts";
import { PAGE_KEY_FIELD } from "../../api/protocol.ts";
import { providerFor } from "../../control/directory.ts";
import { resolveTarget, tenantNamedBy } from "../../control/sign-in-target.ts";
import { type Door, doorsOf, requireFirstLink } from "../admission.ts";
import { requireMayConnect } from "../connections.ts";
import { peopleOf } from "../forge-people.ts";
import {
  applicationAt,
  applicationSchema,
  beginAttempt,
  CALLBACK_PATH,
  finishAttempt,
  signInWithToken,
} from "../sign-in-flow.ts";
import { formIn, orAgain } from "./forms.ts";
import { onwardView, setupView, signInView, troubleView, type WayIn } from "./views.ts";
import type { PageEnv, Visit, Visitors } from "./visitors.ts";

/** Only a path of this server, so that no link can send somebody elsewhere once they have signed in. */
const pathHere = (next = "") => (/^\/\w[\w%.~/?&=+:@*-]{0,1500}$/.test(next) ? next : "/");

function wayOf({ connection, entrance: { application, tenant } }: Door): WayIn {
  const tokenPath = manifestOf(connection.provider)?.tokenPath;
  const tokenUrl = tokenPath && webUrlOf(connection) + (tenant ? `/${tenant}` : "") + tokenPath;
  return { forge: connection.id, byToken: !application, tokenUrl };
}

/** The forge's own errors tell a terminal's user what to type, which is no help in a form. */
const FIXES_IN_A_FORM: Record<string, string> = {
  "credential-rejected": "Paste a valid one.",
  "provider-needed": "Choose its kind.",
};

const inAForm = (problem: Problem | undefined) =>
  problem && { ...problem, fix: FIXES_IN_A_FORM[problem.code] ?? problem.fix };

/** The pages for somebody who is not signed in yet. */
export function signInPages(services: Services, visitors: Visitors): Hono<PageEnv> {
  const { accounts, team } = services;
  const publicUrl = team.requireServer();
  const providers = FORGE_MANIFESTS.filter(
    ({ id }) => providerFor({ connection: { id: "forge", provider: id, basePath: "" } }).people,
  );
  const setup = (typed = {}, problem?: Problem) =>
    setupView({ providers, callbackUrl: publicUrl + CALLBACK_PATH, typed }, inAForm(problem));
  const ways = async (next: string | undefined, problem?: Problem) =>
    signInView((await doorsOf(services)).map(wayOf), pathHere(next), inAForm(problem));

  async function doorAt(forge: string | undefined): Promise<Door> {
    const door = (await doorsOf(services)).find(({ connection }) => connection.id === forge);
    if (door) return door;
    throw usageFailure("Nobody signs in through that forge.", "Start again.");
  }

  async function firstDoor(firstAdmin: string, form: Record<string, string | undefined>): Promise<Door> {
    const { host = "", provider, token, clientId } = form;
    if (!host)
      throw usageFailure("The forge's address is missing.", "Write it as in your browser, such as github.com.");
    const directory = await accounts.directory(SERVICE_OWNER);
    const entry = resolveTarget({ name: host, provider }, directory);
    const tenant = tenantNamedBy(host)?.tenant;
    const people = peopleOf(entry, { tenant });
    await requireMayConnect(entry.connection, directory, true);
    const door = { connection: entry.connection, firstAdmin };
    if (token && !clientId) return { ...door, entrance: { tenant } };
    const given = applicationSchema.safeParse(form);
    if (given.success)
      return { ...door, entrance: { tenant, application: applicationAt(publicUrl, people, given.data) } };
    throw new Failure({
      code: "usage",
      message: "It takes an application's client id and secret, or else a token.",
      fix: people.oauth ? `Register an application at ${people.oauth.registerUrl}` : "This forge takes only a token.",
    });
  }

  async function arrive(c: Visit, member: Member, next: string): Promise<Response> {
    return c.redirect(`${next}#${PAGE_KEY_FIELD}=${await visitors.signIn(c, member)}`, 303);
  }

  function begin(c: Visit, door: Door, next: string): string {
    const { attempt, url } = beginAttempt(services, door, next);
    visitors.keepAttempt(c, attempt);
    return url;
  }

  return new Hono<PageEnv>()
    .get("/sign-in", async (c) => c.html(await ways(c.req.query("next"))))
    .get("/sign-in/start", async (c) =>
      c.redirect(begin(c, await doorAt(c.req.query("forge")), pathHere(c.req.query("next")))),
    )
    .get(CALLBACK_PATH, (c) => {
      const attempt = visitors.takeAttempt(c);
      const firstAdmin = attempt?.door.firstAdmin;
      const finish = async () => {
        const { member, next } = await finishAttempt(services, attempt, c.req.query());
        return arrive(c, member, next);
      };
      return orAgain(c, finish, (problem) =>
        troubleView(problem, firstAdmin ? `/setup/${firstAdmin}` : (attempt?.next ?? "/")),
      );
    })
    .post("/sign-in/token", async (c) => {
      const { forge, token = "", next } = await formIn(c);
      const signIn = async () => arrive(c, await signInWithToken(services, await doorAt(forge), token), pathHere(next));
      return orAgain(c, signIn, (problem) => ways(next, problem));
    })
    .post("/sign-out", async (c) => {
      await visitors.signOut(c);
      return c.redirect("/sign-in", 303);
    })
    .get("/setup/:secret", async (c) => {
      await requireFirstLink(accounts.store, c.req.param("secret"), "read");
      return c.html(setup());
    })
    .post("/setup/:secret", async (c) => {
      await requireFirstLink(accounts.store, c.req.param("secret"), "read");
      const form = await formIn(c);
      const signIn = async () => {
        const door = await firstDoor(c.req.param("secret"), form);
        // A form may lead only to this server, so the way on to the forge is a link.
        if (door.entrance.application) return c.html(onwardView(door.connection.id, begin(c, door, "/")));
        return arrive(c, await signInWithToken(services, door, form.token ?? ""), "/");
      };
      return orAgain(c, signIn, (problem) => setup(form, problem));
    });
}
