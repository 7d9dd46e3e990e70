import { useMutation } from "@tanstack/react-query";
import { Check, Fingerprint } from "lucide-react";
import { use } from "react";
import type { Approval } from "../../../src/broker/approvals.ts";
import type { Effect } from "../../../src/broker/effects.ts";
import { fieldsOf, linesOfDetail, termsOf } from "../../../src/broker/presentation.ts";
import { revealLines } from "../../../src/platform/reveal.ts";
import type { ApprovalsView } from "../../../src/server/dashboard/approval-routes.ts";
import { queries, useApi } from "../../api/index.ts";
import { ViewerContext } from "../../api/viewer.ts";
import {
  Badge,
  Button,
  capitalised,
  Emblem,
  Facts,
  LinkButton,
  ProblemNote,
  reveal,
  Time,
  type Tone,
} from "../../ui/index.ts";
import { iconOfAction } from "./icons.ts";
import { post, signatureFor, useView } from "./link-calls.ts";
import "./approval.css";

const TONES: Record<Approval["state"], Tone> = { pending: "warn", approved: "good", denied: "bad", lapsed: "neutral" };

const idsIn = ({ batch }: ApprovalsView, wanted: Approval["state"]) =>
  batch.filter(({ state }) => state === wanted).map(({ id }) => id);

export const useApprovals = (link: string) => useView<ApprovalsView>(link, (view) => idsIn(view, "pending").length > 0);

/** Nothing is folded away, cut short or rendered: what a person says yes to is all in view, as it is. */
function Exactly({ title, lines }: { title: string; lines: { kind?: string; text: string }[] }) {
  return (
    <div className="exactly">
      <h3>{title}</h3>
      <pre>
        {lines.map(({ kind, text }, at) => (
          <span key={at} className={kind}>{`${text}\n`}</span>
        ))}
      </pre>
    </div>
  );
}

function ExactEffect({ effect }: { effect: Effect }) {
  return (
    <div className="effect">
      <Facts facts={fieldsOf(effect).map(([name, value]) => [capitalised(name), value])} />
      {effect.text && <Exactly title="Exact text" lines={revealLines(effect.text).map((text) => ({ text }))} />}
    </div>
  );
}

export function Request({ approval }: { approval: Approval }) {
  const { id, state, action, summary, effects, detail, askedAt } = approval;
  return (
    <article className="card flush request">
      <header>
        <Emblem tone={TONES[state]} icon={iconOfAction(action)} />
        <div>
          <h2>{reveal(summary)}</h2>
          <p className="quiet">{termsOf(approval)}</p>
          <p className="row hint">
            <Badge tone={TONES[state]}>{capitalised(state)}</Badge>
            <span>
              Approval <span className="mono">{id}</span>, asked <Time at={askedAt} />
            </span>
          </p>
        </div>
      </header>
      {effects.map((effect) => (
        <ExactEffect key={JSON.stringify(effect)} effect={effect} />
      ))}
      {detail && (
        <div className="effect">
          <Exactly title="Details" lines={linesOfDetail(detail)} />
        </div>
      )}
    </article>
  );
}

function Onward({ from }: { from: ApprovalsView }) {
  const next = useApi("get /inbox", {}).data?.approvals.find(({ id }) => !from.batch.some((each) => each.id === id));
  return (
    <>
      <LinkButton to="/">Back to the inbox</LinkButton>
      {next && <LinkButton to={next.path}>Next approval</LinkButton>}
    </>
  );
}

export function Answers({ link, view }: { link: string; view: ApprovalsView }) {
  const isSignedIn = use(ViewerContext) !== undefined;
  const byPasskey = view.means === "passkey";
  const answer = useMutation({
    mutationFn: async (step: "approve" | "deny") =>
      post(link, step, step === "approve" && byPasskey ? await signatureFor(link) : {}),
    onSettled: () => queries.invalidateQueries(),
  });
  const pending = idsIn(view, "pending");
  const all = pending.length > 1 ? ` all ${pending.length}` : "";
  const doing = (step: "approve" | "deny") => ({
    busy: answer.isPending && answer.variables === step,
    onClick: () => answer.isPending || answer.mutate(step),
  });

  if (pending.length === 0) {
    const isApproved = idsIn(view, "approved").length > 0;
    return (
      <footer className="answers">
        <p role="status">{isApproved ? "Approved. You can close this page." : "There is nothing left to answer."}</p>
        {isSignedIn && <Onward from={view} />}
      </footer>
    );
  }
  if (view.means === "terminal")
    return (
      <footer className="answers">
        <p>
          To answer, run <code>purser approve {pending.join(" ")}</code> or <code>purser deny {pending.join(" ")}</code>{" "}
          in a terminal outside the session. To answer here instead, sign this browser in with <code>purser ui</code>,
          or enrol a passkey with <code>purser passkey add</code>.
        </p>
      </footer>
    );
  return (
    <footer className="answers">
      <ProblemNote error={answer.error} />
      <p className="quiet minor">A yes covers exactly what is shown here, and nothing else.</p>
      <Button {...doing("deny")}>Deny{all}</Button>
      <Button variant="primary" icon={byPasskey ? Fingerprint : Check} {...doing("approve")}>
        Approve{all}
        {byPasskey && " with a passkey"}
      </Button>
    </footer>
  );
}
