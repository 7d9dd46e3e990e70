import { ChevronRight, MessageCircleQuestion } from "lucide-react";
import { type FormEvent, useState } from "react";
import { type Output, useAction } from "../../api/index.ts";
import { AsTyped, Button, Emblem, Link, pathTo, reveal, Section, useGo } from "../../ui/index.ts";
import { iconOfAction } from "../approval/icons.ts";
import { Row, Rows } from "./row.tsx";

type Inbox = Output<"get /inbox">;

const LARGEST_BATCH = 50;

export function Waiting({ approvals, questions }: Inbox) {
  const go = useGo();
  const together = useAction("post /approvals/show", { onDone: ({ link }) => link && go(new URL(link).pathname) });
  const ids = approvals.flatMap(({ id, ofService }) => (ofService ? [] : [id])).slice(0, LARGEST_BATCH);
  const actions = ids.length > 1 && (
    <Button small busy={together.isPending} onClick={() => together.mutate({ ids })}>
      Review {ids.length} together
    </Button>
  );
  return (
    <Section title="Waiting for you" count={approvals.length + questions.length} actions={actions}>
      <Rows>
        {approvals.map(({ id, path, action, summary, session, repositories, askedAt, ofService }) => (
          <Row
            key={id}
            {...{ to: path, icon: iconOfAction(action), tone: "warn", title: summary, time: askedAt, ofService }}
            detail={[...repositories, session ? `asked by ${session}` : "asked outside any session"]}
          >
            <ChevronRight className="quiet" />
          </Row>
        ))}
        {questions.map((question) => (
          <Question key={`${question.run} ${question.key}`} question={question} />
        ))}
      </Rows>
    </Section>
  );
}

function Question({ question: { key, run, title, text, choices, from } }: { question: Inbox["questions"][number] }) {
  const [typed, setTyped] = useState("");
  const toRun = useAction("post /runs/{id}/answer", { done: "Answered." });
  const toAutomation = useAction("post /questions/{id}/answer", { done: "Answered." });
  const disabled = [toRun, toAutomation].some(({ isPending, isSuccess }) => isPending || isSuccess);
  const answer = (choice: string) =>
    from === "run" ? toRun.mutate({ id: run, key, text: choice }) : toAutomation.mutate({ id: key, choice });
  function send(event: FormEvent) {
    event.preventDefault();
    answer(typed);
  }
  return (
    <li className="inbox-question">
      <Emblem tone="accent" icon={MessageCircleQuestion} />
      <div className="inbox-text">
        <strong>
          <AsTyped>{text}</AsTyped>
        </strong>
        {/* An automation's run may be somebody else's, which this person cannot open. */}
        <p className="hint">
          {from === "run" ? <Link to={pathTo`/runs/${run}`}>{reveal(title)}</Link> : reveal(title)}
        </p>
        <form className="toolbar" onSubmit={send}>
          {choices.map((choice) => (
            <Button key={choice} small disabled={disabled} onClick={() => answer(choice)}>
              {reveal(choice)}
            </Button>
          ))}
          {choices.length === 0 && (
            <>
              <input
                aria-label="Your answer"
                required
                value={typed}
                onChange={({ target }) => setTyped(target.value)}
              />
              <Button type="submit" disabled={disabled}>
                Answer
              </Button>
            </>
          )}
        </form>
      </div>
    </li>
  );
}
