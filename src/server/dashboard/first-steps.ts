import { isAdmin, SERVICE_OWNER } from "../../identity/principal.ts";
import type { Store } from "../../store/open.ts";
import type { Call } from "../api/context.ts";

export const FIRST_STEPS_KEY = "first-steps";

export interface FirstStep {
  title: string;
  why: string;
  command: string;
  done: boolean;
}

/** One that changed nothing is removed when it ends, and then only the audit remembers it. */
async function hasHadSession({ sessions, audit }: Store, owner: string): Promise<boolean> {
  if ((await sessions.page({ owner, limit: 1 })).items.length > 0) return true;
  return (await audit.page({ owner, limit: 50 })).items.some(({ session }) => session !== null);
}

/** What is left of setting up. Empty once all is done, or the list has been dismissed. */
export async function firstStepsOf({ accounts, principal, team }: Call): Promise<FirstStep[]> {
  const { store } = accounts;
  const { owner } = principal;
  if ((await store.dismissals.of(owner)).has(FIRST_STEPS_KEY)) return [];
  const member = principal.kind === "person" ? principal.member : undefined;
  const hasForge = async (whose: string) =>
    (await accounts.directory(whose)).some(({ signIn, provider }) => signIn && provider.repositories);

  const steps: FirstStep[] = [];
  if (member) {
    steps.push({
      title: "Sign in your terminal",
      why: "Sessions, reviews and merges start there.",
      command: `purser login --server ${team.publicUrl}`,
      done: (await store.memberKeys.where({ owner })).some(({ kind }) => kind === "api"),
    });
  } else {
    steps.push({
      title: "Sign in to your forge",
      why: "The token stays with Purser. No session ever holds it.",
      command: "purser login",
      done: await hasForge(owner),
    });
  }
  const server = member ? ` --server ${team.publicUrl}` : "";
  if (member && isAdmin(principal)) {
    const [members, organisations] = [
      await store.members.where({ state: "active" }),
      await store.members.organisations(),
    ];
    steps.push(
      {
        title: "Admit your team",
        why: "Nobody is let in by default. Name a person, or an organisation with --org.",
        command: `purser members add LOGIN${server}`,
        done: members.length > 1 || organisations.length > 0,
      },
      {
        title: "Sign in the service account",
        why: "Automations, and whatever else nobody started, act as it.",
        command: `purser service login ${member.connection}${server}`,
        done: await hasForge(SERVICE_OWNER),
      },
    );
  }
  steps.push({
    title: "Start a session",
    why: "In a checkout, run any agent or command. What it may not do alone, it asks for here.",
    command: `purser run${server}`,
    done: await hasHadSession(store, owner),
  });
  return steps.every(({ done }) => done) ? [] : steps;
}
