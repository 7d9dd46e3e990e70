import type { z } from "zod";
import { didYouMean } from "./slips.ts";

const TYPES: Record<string, string> = {
  ...{ string: "text", number: "a number", int: "a whole number", boolean: "true or false" },
  ...{ array: "a list", object: "a map of fields", record: "a map of fields" },
};

export const mustBe = (type: string) => `must be ${TYPES[type] ?? type}`;

/** For `safeParse`, where a person will read the issue. It words those for which the schema has no words of its own. */
export const IN_PLAIN_WORDS: z.core.ParseContext<z.core.$ZodIssue> = {
  reportInput: true,
  error(issue) {
    if (issue.code === "invalid_value") return `must be one of ${issue.values.join(", ")}`;
    if (issue.code === "invalid_type") return issue.input === undefined ? "is missing" : mustBe(issue.expected);
    if (issue.code === "too_small" && issue.origin === "number")
      return `must be ${issue.inclusive ? "at least" : "above"} ${issue.minimum}`;
    if (issue.code === "too_big" && issue.origin === "number")
      return `must be ${issue.inclusive ? "at most" : "below"} ${issue.maximum}`;
    if (issue.code !== "unrecognized_keys") return undefined;
    const known = Object.keys((issue.inst as z.ZodObject | undefined)?.shape ?? {});
    return `${UNKNOWN_KEY} ${didYouMean(issue.keys[0] ?? "", known)}`;
  },
};

const UNKNOWN_KEY = "has a key that is not known.";

/** The sentence that names the key which was probably meant, if the issue is of an unknown one. */
export const keyMeant = ({ message }: z.core.$ZodIssue) => message.split(`${UNKNOWN_KEY} `)[1] ?? "";
