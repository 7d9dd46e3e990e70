import { chainOf, type Outcomes, type Thrown } from "../../scripts/outcomes.ts";

export type Finding = "passed" | "caught" | "timed out" | "broken" | "not run";

const isTimeout = ({ message }: Thrown) => /^(Test|Hook) timed out|^Timed out in wait/.test(message);
const isAssertion = ({ name, message }: Thrown) =>
  name === "AssertionError" || message === "Property failed by returning false";

/** Only an assertion shows that a test looks at a guard. Any edit can make it crash or hang. */
export function findingIn({ tests, errors }: Outcomes): Finding {
  const thrown = [...errors, ...tests.flatMap((test) => test.errors)].flatMap(chainOf);
  if (errors.length === 0 && thrown.some(isAssertion)) return "caught";
  if (thrown.some(isTimeout)) return "timed out";
  if (thrown.length > 0 || tests.some(({ state }) => state !== "passed")) return "broken";
  return tests.length > 0 ? "passed" : "not run";
}
