import type { z } from "zod";
import type { Call } from "./context.ts";

/** One operation of the API. The server, its OpenAPI description and the CLI's types all come from these. */
export interface Route<Schema extends z.ZodObject = z.ZodObject, Output extends object = object> {
  method: "get" | "post" | "delete";
  /** With `{name}` for a parameter. */
  path: string;
  summary: string;
  /** Whether a session may call it too. Signing in, widening a grant and stopping the daemon are for a person alone. */
  forSessions: boolean;
  /**
   * Who may call it over a server's port. `never` is for a route that works on the daemon's own machine: its files, its
   * variables, its ports or its operator's sign-ins.
   */
  remote: "member" | "admin" | "never";
  /** Path parameters, together with the JSON body of a POST or the query of anything else. */
  input: Schema;
  /** A stream is sent as it is, and anything else as JSON. */
  handle(input: z.output<Schema>, call: Call): Promise<Output>;
}

export const forMembers = { forSessions: false, remote: "member" } as const;
export const forAdmins = { forSessions: false, remote: "admin" } as const;

export function route<Schema extends z.ZodObject, Output extends object, const Method, const Path>(
  definition: Route<Schema, Output> & { method: Method; path: Path },
): Omit<Route<Schema, Output>, "method" | "path"> & { method: Method; path: Path } {
  return definition;
}
