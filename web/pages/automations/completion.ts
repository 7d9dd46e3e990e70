import type { Completion, CompletionSource } from "@codemirror/autocomplete";

interface Schema {
  properties?: Record<string, Schema>;
  description?: string;
  enum?: unknown[];
  examples?: unknown[];
}

function* partsOf(schema: unknown): Generator<Schema> {
  if (typeof schema !== "object" || schema === null) return;
  yield schema;
  for (const part of Object.values(schema)) yield* partsOf(part);
}

/** Offers the fields that the server's schema has, and after a field, the values that it lists. */
export function completionFrom(schema: Schema): CompletionSource {
  const fields = [...partsOf(schema)].flatMap(({ properties }) => Object.entries(properties ?? {}));
  const keysOf = (some: [string, Schema][]) =>
    [...Map.groupBy(some, ([name]) => name)].map(([label, uses]): Completion => {
      const info = uses.map(([, { description }]) => description).find(Boolean);
      return { label, info, apply: `${label}: ` };
    });
  const outermost = Object.entries(schema.properties ?? {});
  const inner = fields.slice(outermost.length);

  return (context) => {
    const { from } = context.state.doc.lineAt(context.pos);
    const typed = context.state.sliceDoc(from, context.pos);
    const [, indent, key] = /^([ -]*)(\w*)$/.exec(typed) ?? [];
    if (key !== undefined && (key || context.explicit))
      return { from: context.pos - key.length, options: keysOf(indent ? inner : outermost) };
    const [, field, begun = ""] = /^[ -]*(\w+): +(?:\[(?:[\w.]+, *)*)?([\w.-]*)$/.exec(typed) ?? [];
    const values = fields
      .filter(([name]) => name === field)
      .flatMap(([, each]) => [...partsOf(each)].filter((part) => part === each || !each.properties))
      .flatMap((part) => (Array.isArray(part.enum) ? part.enum : (part.examples ?? [])));
    if (values.length === 0 || field === "steps" || field === "inputs") return null;
    return { from: context.pos - begun.length, options: [...new Set(values)].map((value) => ({ label: `${value}` })) };
  };
}
