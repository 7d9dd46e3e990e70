import alertToIssue from "../../../examples/alert-to-issue.yaml";
import explainChange from "../../../examples/explain-change.yaml";
import nightlyCheck from "../../../examples/nightly-check.yaml";
import readyChanges from "../../../examples/ready-changes.yaml";
import sortIssues from "../../../examples/sort-issues.yaml";

/** The repository's examples by name, without the line that points another editor at the schema. */
export const EXAMPLES = new Map(
  [alertToIssue, explainChange, nightlyCheck, readyChanges, sortIssues].map((text) => [
    /^name: (.+)/m.exec(text)?.[1],
    text.replace(/^# yaml-.*\n/, ""),
  ]),
);

export const BLANK = `name: my-automation
description: Tests each change that is not a draft, and says so when that fails.
on:
  event: [change.opened, change.pushed]
concurrency: supersede
steps:
  - filter: "!event.change.draft"
  - id: test
    run: npm test
    may_fail: true
  - if: "!steps.test.ok"
    then:
      - forge: comment
        text: The tests fail on \${{ event.change.head.commit }}.
`;
