import * as fc from "fast-check";
import { doTypesOverlap, getNamedType, isAbstractType, isLeafType } from "graphql";
import { expect, test } from "vitest";
import { publishedSchema } from "../fakes/github/graphql/serve.ts";
import { setUp, WIDGETS } from "../github/graphql-support.ts";

const schema = publishedSchema();
const PAGE = "(first: 5)";
/** The fields that a walk takes, with their arguments. Many lead out of a repository. */
const FIELDS = {
  ...Object.fromEntries(
    `title body name description nameWithOwner url __typename id totalCount nodes edges node repository owner author parent
    source subject closer headRepository baseRepository headRef baseRef target commit pullRequest defaultBranchRef actor`
      .split(/\s+/)
      .map((name) => [name, ""]),
  ),
  ...Object.fromEntries(
    `issues pullRequests forks timelineItems closingIssuesReferences closedByPullRequestsReferences repositories comments
    commits associatedPullRequests watching`
      .split(/\s+/)
      .map((name) => [name, PAGE]),
  ),
};
const ALIASES = "id __typename repository isPrivate nameWithOwner nodes node __proto__ constructor purser".split(" ");
const DIRECTIVES = ["@skip(if: $no)", "@include(if: $yes)", "@skip(if: $yes)", "@include(if: true) @skip(if: false)"];
const NARROWINGS =
  "Issue PullRequest Repository User Organization Commit CrossReferencedEvent ClosedEvent RepositoryNode"
    .split(" ")
    .map((name) => schema.getType(name));

/** A valid selection on `type`, as `choices` direct it. Named fragments are added to `fragments`. */
function selectionOn(type, depth: number, choices: Iterator<number>, fragments: string[]): string {
  const pick = (options) => options[(choices.next().value ?? 0) % options.length];
  const rarely = (options) => (pick([0, 0, 0, 0, 0, 1]) ? pick(options) : "");
  const fields = Object.values(type.getFields?.() ?? {}).filter(
    ({ name, args }) => name in FIELDS && (FIELDS[name] || !args.some((arg) => String(arg.type).endsWith("!"))),
  );
  const leaves = fields.filter((field) => isLeafType(getNamedType(field.type)));
  const edges = fields.filter((field) => !leaves.includes(field));
  const narrower = NARROWINGS.filter((other) => doTypesOverlap(schema, type, other));

  function step(): string {
    if (narrower.length > 0 && (isAbstractType(type) ? pick([1, 1, 0]) : rarely([1]))) {
      const on = pick(narrower);
      const inner = selectionOn(on, depth - 1, choices, fragments);
      if (pick([0, 1])) return `... on ${on} ${rarely(DIRECTIVES)} ${inner}`;
      return `...f${fragments.push(`fragment f${fragments.length + 1} on ${on} ${inner}`)}`;
    }
    const edge = pick(edges);
    if (!edge) return "";
    const inner = selectionOn(getNamedType(edge.type), depth - 1, choices, fragments);
    return `${rarely(ALIASES.map((alias) => `${alias}:`))} ${edge.name}${FIELDS[edge.name]} ${rarely(DIRECTIVES)} ${inner}`;
  }
  const steps = depth > 0 ? pick([[step], [step, step]]).map((next) => next()) : [];
  return `{ __typename ${leaves.map(({ name }) => name).join(" ")} ${steps.join(" ")} }`;
}

const ROOTS = [
  [WIDGETS, "Repository"],
  [`${WIDGETS} { issue(number: 1)`, "Issue"],
  [`${WIDGETS} { issue(number: 1) { timelineItems${PAGE}`, "IssueTimelineItemsConnection"],
  [`${WIDGETS} { pullRequest(number: 2)`, "PullRequest"],
  ['search(query: "wobble", type: ISSUE, first: 5)', "SearchResultItemConnection"],
  ['repository(owner: "acme", name: "docs")', "Repository"],
];

const documents = fc
  .tuple(fc.constantFrom(...ROOTS), fc.nat(5), fc.array(fc.noBias(fc.nat(999)), { maxLength: 150, size: "max" }))
  .map(([[root, type], depth, choices]) => {
    const fragments = [];
    const selection = selectionOn(schema.getType(type), depth, choices.values(), fragments);
    const head = "query($yes: Boolean = true, $no: Boolean!) { __typename @skip(if: $no) @include(if: $yes)";
    return `${head} ${root} ${selection} ${"}".repeat(root.split("{").length)} ${fragments.join(" ")}`;
  });

test("promise 2: no walk through GitHub's schema returns what is private outside the grant", async () => {
  const { github, widgets, send, direct, openPull } = setUp();
  openPull("fix", {
    repository: github.fork(widgets, "developer", "classified"),
    body: "Fixes #1, fixes acme/vault#1",
  });
  const secrets = /classified/;
  let withheld = 0;
  const property = fc.asyncProperty(documents, async (query) => {
    const reply = await send(query, { no: false });
    expect(JSON.stringify(reply)).not.toMatch(secrets);
    if (reply.data && withheld < 3 && secrets.test(JSON.stringify(await direct(query, { no: false })))) withheld++;
  });
  await fc.assert(property, { seed: 1, numRuns: 80 });
  expect(withheld).toBe(3);
});
