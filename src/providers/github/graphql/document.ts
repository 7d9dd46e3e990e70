// From a request's body to one parsed operation, and from its values back to text.
import {
  type FragmentDefinitionNode,
  Kind,
  type OperationDefinitionNode,
  parse,
  type ValueNode,
} from "graphql/language";
import { messageOf } from "../../../platform/failure.ts";
import { excessIn } from "../../../platform/json.ts";
import type { SessionRequest } from "../../../roles/provider.ts";
import { isObject, type JsonObject, parseObject } from "./json.ts";
import { LIMITS, malformed, quoted, tooLarge } from "./problems.ts";

export interface GraphqlRequest {
  query: string;
  operationName: string | undefined;
  variables: JsonObject;
}

export interface Operation {
  definition: OperationDefinitionNode;
  fragments: ReadonlyMap<string, FragmentDefinitionNode>;
}

export async function readRequest(request: SessionRequest): Promise<GraphqlRequest> {
  if (request.method !== "POST") throw malformed(`it must be a POST, not a ${request.method}`);
  // GitHub would also take parameters from the address, or read the same bytes as a form.
  if (request.query.size > 0) throw malformed("its parameters belong in the body, not in the address");
  if (!/^application\/json\s*(?:;\s*charset="?utf-8"?\s*)?$/i.test(String(request.headers["content-type"]))) {
    throw malformed("it needs the header Content-Type: application/json");
  }
  const body = boundedObject((await request.body(LIMITS.bodyBytes)).toString());
  if (typeof body?.query !== "string") throw malformed('its body must be one JSON object with a "query" string');
  if (body.query.length > LIMITS.documentCharacters) throw tooLarge(`${LIMITS.documentCharacters} characters of query`);

  const given = body.variables || {};
  const variables = typeof given === "string" ? boundedObject(given) : given;
  if (!isObject(variables)) throw malformed('"variables" must be an object');
  const operationName = body.operationName || undefined;
  if (operationName !== undefined && typeof operationName !== "string") throw malformed('"operationName" must be text');
  return { query: body.query, operationName, variables };
}

function boundedObject(json: string) {
  const excess = excessIn(json);
  if (excess) throw malformed(`its JSON ${excess}`);
  return parseObject(json);
}

export function parseOperation({ query, operationName }: GraphqlRequest): Operation {
  const operations: OperationDefinitionNode[] = [];
  const fragments = new Map<string, FragmentDefinitionNode>();
  for (const definition of parseDefinitions(query)) {
    if (definition.kind === Kind.OPERATION_DEFINITION) operations.push(definition);
    else if (definition.kind !== Kind.FRAGMENT_DEFINITION) throw malformed("it holds a schema definition");
    else if (fragments.has(definition.name.value))
      throw malformed(`fragment ${definition.name.value} is defined twice`);
    else fragments.set(definition.name.value, definition);
  }
  const [definition, another] = operations.filter(({ name }) => !operationName || name?.value === operationName);
  if (!definition) throw malformed(`it has no operation${operationName ? ` named ${quoted(operationName)}` : ""}`);
  if (another) throw malformed('"operationName" must choose exactly one of its operations');
  if (definition.operation === "subscription") throw malformed("GitHub has no subscriptions");
  return { definition, fragments };
}

function parseDefinitions(query: string) {
  try {
    return parse(query, { noLocation: true, maxTokens: LIMITS.tokens }).definitions;
  } catch (error) {
    if (error instanceof RangeError) throw tooLarge(`${LIMITS.depth} levels of nesting`);
    if (/more th\w+ \d+ tokens/.test(messageOf(error))) throw tooLarge(`${LIMITS.tokens} tokens`);
    throw malformed(messageOf(error).slice(0, 200).replace(/\.$/, ""));
  }
}

/** Writes every string in the one plain form, so that no parser can read it another way. */
export function printValue(value: ValueNode, onVariable: (name: string) => void, depth = 0): string {
  if (depth > LIMITS.depth) throw tooLarge(`${LIMITS.depth} levels of nesting`);
  const inner = (each: ValueNode) => printValue(each, onVariable, depth + 1);
  switch (value.kind) {
    case Kind.VARIABLE:
      onVariable(value.name.value);
      return `$${value.name.value}`;
    case Kind.STRING:
      return JSON.stringify(value.value);
    case Kind.NULL:
      return "null";
    case Kind.LIST:
      return `[${value.values.map(inner).join(",")}]`;
    case Kind.OBJECT:
      return `{${value.fields.map((field) => `${field.name.value}:${inner(field.value)}`).join(",")}}`;
    default:
      return String(value.value);
  }
}
