import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Failure } from "../../platform/failure.ts";
import { confineSearch } from "./search-scope.ts";

const granted = [{ path: "acme/a" }, { path: "acme/b" }, { path: "me/c" }];

test.each([
  ["bug", "classic", "repo:acme/a repo:acme/b repo:me/c bug"],
  ["bug", "advanced", "(repo:acme/a OR repo:acme/b OR repo:me/c) bug"],
  ['REPO:"Acme/A" label:"a b",c', "classic", 'repo:acme/a label:"a b",c'],
  ["org:acme -repo:acme/b x", "classic", "repo:acme/a x"],
  ["x NOT user:acme", "advanced", "repo:me/c x"],
  ["owner:me x OR y", "classic", "repo:me/c x OR repo:me/c y"],
  ["( x ) repo:me/c", "advanced", "repo:me/c ( x )"],
  ["(repo:acme/a OR repo:me/c) x", "classic", "repo:acme/a repo:me/c x"],
  ["user:me OR x", "advanced", "(repo:acme/a OR repo:acme/b OR repo:me/c) ( repo:me/c OR x )"],
])("confines %s as a %s search", (query, syntax, expected) => {
  expect(confineSearch(query, granted, syntax)).toMatchObject({ kind: "confined", query: expected });
});

test.each([
  ["repo:acme/a repo:acme/vault", "acme/vault"],
  ["org:acm", undefined],
  ["repo:acme/a -org:acme", undefined],
])("finds %s outside the grant", (query, repository) => {
  expect(confineSearch(query, granted)).toEqual({ kind: "outside", repository });
});

test.each([
  '"x',
  "x ) OR ( y",
  '"a"OR"b"',
  'a\\" OR b\\"',
  "+repo:acme/vault",
  '"x repo:acme/vault"',
  "repo: acme/vault",
  "a\0b",
])("refuses %j, which GitHub might split differently", (query) =>
  expect(() => confineSearch(query, granted)).toThrow(Failure),
);

test("a value with many parts is read quickly", () => {
  const before = process.threadCpuUsage();
  expect(() => confineSearch(`${"a:,".repeat(1300)}x"y"`, granted)).toThrow(Failure);
  expect(process.threadCpuUsage(before).user / 1000).toBeLessThan(500);
});

/** Whether an advanced search can match in a repository that no qualifier names, if its words are as in `present`. */
function matchesElsewhere(query, present) {
  const tokens = query.match(/[()]|[^\s()]+/g);
  const term = () => {
    const token = tokens.shift();
    if (token === "NOT") return tokens[0] === undefined || tokens[0] === ")" || tokens[0] === "OR" || !term();
    return token === "(" ? alternatives() : token === "AND" || present.includes(token);
  };
  function alternatives() {
    const groups = [[]];
    while (tokens.length > 0 && tokens[0] !== ")") {
      if (tokens[0] !== "OR") groups.at(-1).push(term());
      else if (tokens.shift()) groups.push([]);
    }
    tokens.shift();
    return groups.some((group) => group.every(Boolean));
  }
  return alternatives();
}

test("no mix of operators matches elsewhere, even if a classic search is read as an advanced one", async () => {
  const word = fc.constantFrom("x", "y", "OR", "AND", "NOT", "(", ")", "repo:acme/a", "org:acme", "-repo:me/c");
  const syntax = fc.constantFrom("classic", "advanced");
  expect(matchesElsewhere("repo:acme/a x OR y", ["y"])).toBe(true);
  await fc.assert(
    fc.property(fc.array(word, { maxLength: 8 }), syntax, fc.subarray(["x", "y"]), (words, syntax, present) => {
      try {
        const search = confineSearch(words.join(" "), granted, syntax);
        return search.kind === "outside" || !matchesElsewhere(search.query, present);
      } catch (error) {
        return error instanceof Failure;
      }
    }),
    { seed: 1, numRuns: 5000 },
  );
});
