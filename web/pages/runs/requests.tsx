import type { RunEvent } from "../../../src/store/runs.ts";
import { useAction, useApi } from "../../api/index.ts";
import {
  AsTyped,
  Button,
  Card,
  capitalised,
  Field,
  Form,
  LinkButton,
  Notice,
  reveal,
  useActing,
} from "../../ui/index.ts";

/** What an unfinished run is waiting for this person to approve or to answer. */
export function RunRequests({ id, events }: { id: string; events: RunEvent[] }) {
  const { asService } = useActing();
  const asked = events.flatMap((event) => (event.type === "approval" ? [event.id] : []));
  const approvals = useApi("get /approvals", {}, { asService, enabled: asked.length > 0, live: true }).data ?? [];
  // An automation asks its people by name, whoever owns the run.
  const polls = useApi("get /questions", {}, { live: true }).data ?? [];
  const choose = useAction("post /questions/{id}/answer");
  const question = events.findLast((event) => event.type === "question");
  const answer = useAction("post /runs/{id}/answer", { asService, inline: question?.choices.length === 0 });
  const isOpen = question && !events.some((event) => event.type === "answer" && event.key === question.key);
  const reply = (text = "") => answer.mutate({ id, key: question?.key, text });

  return (
    <>
      {approvals
        .filter((approval) => asked.includes(approval.id))
        .map(({ id, summary, link }) => (
          <Notice
            key={id}
            tone="warn"
            title="It waits for an approval."
            action={
              link && (
                <LinkButton small variant="primary" to={new URL(link).pathname}>
                  Review
                </LinkButton>
              )
            }
          >
            {capitalised(reveal(summary))}
          </Notice>
        ))}
      {polls
        .filter(({ run }) => run === id)
        .map((poll) => (
          <Choices key={poll.id} {...poll} onChoose={(choice) => choose.mutate({ id: poll.id, choice })} />
        ))}
      {isOpen && question.choices.length > 0 && <Choices {...question} key={question.key} onChoose={reply} />}
      {isOpen && question.choices.length === 0 && (
        <Card>
          <Form action={answer} submit="Answer" onSubmit={({ text }) => reply(text)}>
            <Field label={question.text}>
              <textarea name="text" rows={3} required />
            </Field>
          </Form>
        </Card>
      )}
    </>
  );
}

function Choices({ text, choices, onChoose }: { text: string; choices: string[]; onChoose(choice: string): void }) {
  return (
    <Notice tone="warn" title="It has a question for you.">
      <AsTyped>{text}</AsTyped>
      <div className="toolbar run-choices">
        {choices.map((choice) => (
          <Button key={choice} onClick={() => onChoose(choice)}>
            {reveal(choice)}
          </Button>
        ))}
      </div>
    </Notice>
  );
}
