import type { ForgeCapabilities, Numbered, Topic } from "./forge.ts";

type Signed = Pick<Numbered, "number" | "sign">;

/** As the forge's own texts write it, such as `#7` or `!7`. With `number`, another of the same kind. */
export const refOf = (like: Signed, number = like.number) => `${like.sign ?? "#"}${number}`;

/** For a topic that has not been read from its forge, and so has no sign of its own. */
export const refOfTopic = ({ kind, number }: Pick<Topic, "kind" | "number">, { changeSign }: ForgeCapabilities) =>
  refOf({ number, sign: kind === "change" ? changeSign : undefined });

export const refsOf = (list: Signed[]) => list.map((each) => refOf(each)).join(", ");

export const nameOf = (numbered: Numbered) => `${numbered.path}${refOf(numbered)}`;

/** Only what names it, for storing. */
export const identityOf = ({ path, number, sign }: Numbered): Numbered => ({ path, number, ...(sign && { sign }) });
