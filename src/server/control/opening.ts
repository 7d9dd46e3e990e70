import { randomBytes, randomUUID } from "node:crypto";
import { basename } from "node:path";
import type { Approvals } from "../../broker/approvals.ts";
import { parseRemoteUrl } from "../../git/remote-url.ts";
import { LOCAL_PERSON, type Principal } from "../../identity/principal.ts";
import { Failure, usageFailure } from "../../platform/failure.ts";
import { printable } from "../../platform/text.ts";
import { Turns } from "../../platform/turns.ts";
import type { Grant } from "../../policy/grant.ts";
import { signInHostOf } from "../../roles/remote-match.ts";
import type { Opened, Opening } from "../../sessions/control.ts";
import type { SessionRecord } from "../../store/sessions.ts";
import type { Accounts } from "./accounts.ts";
import { requireAllowance } from "./allowances.ts";
import type { Entry } from "./directory.ts";
import { withForkParent } from "./forks.ts";
import { leaseFor } from "./leases.ts";
import { requireAllowedHosts, requireWithinLimits } from "./member-limits.ts";
import { Models } from "./models.ts";
import { type Asked, planChildGrant, planGrant } from "./plan-grant.ts";
import { settleRegistries } from "./registries.ts";
import { layeredSettings } from "./settings-layers.ts";

const DEEPEST_CHILD = 3;
const MOST_RUNNING_CHILDREN = 16;
const LARGEST_FAMILY = 100;

/** It is also used in a branch's name, when work is set aside. */
const SESSION_NAME = /^(?!.*\.\.|.*\.lock$|.*\.$)[A-Za-z0-9][\w.-]{0,62}$/;

/** Works out a new session's grant and records the session. */
export async function openSession(
  accounts: Accounts,
  approvals: Approvals,
  principal: Principal,
  opening: Opening,
): Promise<Opened> {
  const { store } = accounts;
  const { owner } = principal;
  if (opening.name !== undefined && !SESSION_NAME.test(opening.name)) {
    throw usageFailure(
      `"${printable(opening.name)}" cannot name a session.`,
      "Use up to 63 letters, digits, dots and dashes.",
    );
  }
  const config = accounts.config.read();
  const [known, [parent], layered] = await Promise.all([
    accounts.directory(owner),
    principal.kind === "session" ? store.sessions.where({ id: principal.session }) : [],
    layeredSettings(owner, opening, config, store.trust),
  ]);
  if (principal.kind === "session" && !parent) throw new Error("a session that is not recorded asked for a child");
  if (parent && opening.flags.carry) {
    const fix = "Leave out --carry: it has whatever was carried into its parent.";
    throw new Failure({ code: "beyond-parent", message: "A child cannot carry in more of the checkout.", fix });
  }
  if (parent && layered.identity !== "developer" && layered.identity !== parent.identity) {
    throw new Failure({
      code: "beyond-parent",
      message: "A child acts under its parent's name.",
      fix: "Leave out --profile.",
    });
  }

  await requireAllowedHosts(store, owner, { ...layered.settings, ...(opening.onOwnMachine && { carry: [] }) });
  const identity = parent?.identity ?? opening.identity ?? layered.identity;
  const { notes: aboutRegistries, ...settled } = await settleRegistries(accounts, {
    ...{ owner, settings: layered.settings, network: opening.network },
    ...{ directory: known, found: opening.registries, parent: parent?.grant },
  });
  const { directory } = settled;
  const asked: Asked = {
    ...settled,
    remote: opening.workbench && parseRemoteUrl(opening.workbench.url),
  };
  const implying = opening.routed ? [] : opening.command;
  const planned = parent
    ? planChildGrant(asked, parent.grant)
    : planGrant(asked, {
        branch: opening.workbench?.branch,
        command: implying,
        signs: opening.signs && identity === "developer",
      });
  const { grant, notes } = parent
    ? { grant: planned, notes: [] }
    : await withForkParent(accounts, { owner, identity, grant: planned }, opening.network);
  if (opening.defaultBudget && !(await isCapped(grant, new Models(accounts, owner, opening.network))))
    grant.budget = { ...grant.budget, ...opening.defaultBudget };
  await requireWithinLimits(store, owner, grant);
  if (identity === "app") await accounts.requireKeys({ owner, identity, grant }, opening.network);
  if (!parent) await requireAllowance(approvals, owner, grant, opening.command);

  const id = randomUUID();
  const unnamed: Omit<SessionRecord, "name"> = {
    ...{ id, owner, identity, grant, node: opening.node, command: opening.command, source: opening.source },
    ...{ parent: parent?.id ?? null, family: parent?.family ?? id, depth: parent ? parent.depth + 1 : 0 },
    ...{ state: "running", startedAt: Date.now(), endedAt: null, exitCode: null },
  };
  const record = await (parent ? addChild : add)(accounts, opening, unnamed);
  return {
    record,
    lease: leaseFor(record, directory),
    variables: variablesOf(layered.settings.env ?? [], parent && (opening.flags.env ?? [])),
    tools: config.tools,
    personal:
      owner === LOCAL_PERSON.owner
        ? { agents: config.agent_setup, dotfiles: config.dotfiles }
        : { agents: false, dotfiles: [] },
    limits: layered.limits,
    watchdog: layered.watchdog,
    carry: layered.settings.carry,
    setup: layered.settings.setup,
    notes:
      parent || layered.settings.no_grant
        ? []
        : [
            ...notes,
            ...layered.leftOut.map((key) => `${key} in purser.toml has no effect on a server.`),
            ...aboutRegistries,
            ...missingSignIns(asked, grant, implying),
          ],
  };
}

/** A profile's values are the user's, and may be secrets. A child gets them only from its parent's own environment. */
function variablesOf(variables: string[], givenByParent: string[] | undefined): string[] {
  return variables.map((each) => (!givenByParent || givenByParent.includes(each) ? each : each.replace(/=.*/s, "")));
}

async function add(
  { store }: Accounts,
  { name, nameStem }: Opening,
  unnamed: Omit<SessionRecord, "name">,
): Promise<SessionRecord> {
  const stem =
    nameStem
      .replace(/[^A-Za-z0-9]+/g, "-")
      .slice(0, 40)
      .replace(/^-|-$/g, "")
      .toLowerCase() || "session";
  for (;;) {
    const record = { ...unnamed, name: name ?? `${stem}-${randomBytes(2).toString("hex")}` };
    if (await store.sessions.add(record)) return record;
    if (name === undefined) continue;
    throw new Failure({
      code: "name-taken",
      message: `There is already a session called ${name}.`,
      fix: `Choose another name, or purser rm ${name}.`,
    });
  }
}

const arriving = new Turns();

/** Children that are asked for together take turns, or those past a limit would crowd out those within it. */
async function addChild(accounts: Accounts, opening: Opening, child: Omit<SessionRecord, "name">) {
  return arriving.take(child.family, async () => {
    const record = await add(accounts, opening, child);
    await enforceLimits(accounts, record);
    return record;
  });
}

/** Checked after the insert, so that children started at the same moment on two servers cannot each find room. */
async function enforceLimits({ store }: Accounts, child: SessionRecord): Promise<void> {
  const family = await store.sessions.where({ family: child.family });
  const running = family.filter(({ state, parent }) => state === "running" && parent !== null).length;
  const passed =
    (child.depth > DEEPEST_CHILD && `Children nest at most ${DEEPEST_CHILD} deep.`) ||
    (running > MOST_RUNNING_CHILDREN &&
      `A session and its children may run at most ${MOST_RUNNING_CHILDREN} children at once.`) ||
    (family.length > LARGEST_FAMILY && `A session may keep at most ${LARGEST_FAMILY} descendants.`);
  if (!passed) return;
  await store.sessions.remove(child);
  throw new Failure({
    code: "too-many-children",
    message: passed,
    fix: "Do the work in this session, or wait for a child to end.",
  });
}

function missingSignIns({ remote, directory }: Asked, grant: Grant, command: string[]): string[] {
  const onForge = grant.repositories.some(({ connection }) => connection === grant.workbench?.connection);
  const host = grant.workbench?.connection ?? (remote && signInHostOf(remote));
  const wants = ({ spec, connection }: Entry) =>
    spec.definition?.commands.includes(basename(command[0] ?? "")) && !grant.connectors.includes(connection.id);
  return [
    ...(host && !onForge
      ? [`Not signed in to ${host}, so git there has no account. To sign in: purser login ${host}`]
      : []),
    ...directory
      .filter(wants)
      .map(({ connection: { id } }) => `Not signed in to ${id}. To sign in: purser login ${id} --with-token`),
  ];
}

/** A subscription spends no dollars, so a budget in those does not hold it. */
async function isCapped({ budget, connectors }: Grant, models: Models): Promise<boolean> {
  if (budget.tokens || !budget.usd) return Boolean(budget.tokens);
  return !(await models.routers()).some(({ id, subscribed }) => subscribed && connectors.includes(id));
}
