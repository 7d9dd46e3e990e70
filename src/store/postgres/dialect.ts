import { PostgresDialect, type PostgresPoolClient } from "kysely";
import pg from "pg";
import { Failure, messageOf } from "../../platform/failure.ts";
import { isOutage, patiently } from "./outage.ts";

/** A connection to a machine that has vanished says nothing, so silence must count as failure. */
export const CONNECTION_LIMITS = {
  connectionTimeoutMillis: 10_000,
  query_timeout: 60_000,
  keepAlive: true,
  keepAliveInitialDelayMillis: 10_000,
};

/** A server that is cut off in a transaction would otherwise hold its rows against all the others for hours. */
const BEGIN = "begin; set local idle_in_transaction_session_timeout = '20s'";

/** PostgreSQL, with its restarts hidden wherever that cannot repeat a write. */
export async function postgresDialect(connectionString: string): Promise<PostgresDialect> {
  // Times and counters are 64-bit, and all fit a JavaScript number.
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  const pool = new pg.Pool({ connectionString, types, application_name: "purser", ...CONNECTION_LIMITS });
  // The pool replaces a connection that breaks, and a query on it fails. Unheard, either event would end the process.
  pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
  await pool.query("select 1").catch((error: unknown) => Promise.reject(cannotConnect(error)));
  return new PostgresDialect({
    pool: { options: pool.options, connect: async () => borrow(pool), end: () => pool.end() },
  });
}

/** Stands for one connection. Outside a transaction it takes another when that one breaks. */
function borrow(pool: pg.Pool): PostgresPoolClient {
  let client: pg.PoolClient | undefined;
  let inTransaction = false;

  function release(broken?: boolean): void {
    client?.release(broken);
    client = undefined;
  }

  async function query(sql: string, parameters: unknown[]) {
    const begins = /^(begin|start transaction)/.test(sql);
    const repeatable = !inTransaction && (begins || sql.startsWith("select"));
    // A transaction ends with its connection. Its later statements must not be carried out alone on another.
    if (inTransaction && !client && sql === "rollback") return { rows: [] };
    let sent = false;
    const attempt = async () => {
      sent = false;
      if (inTransaction && !client) throw new Error("Connection terminated in a transaction");
      client ??= await pool.connect();
      sent = true;
      return client.query(sql === "begin" ? BEGIN : sql, parameters.map(storable)).catch((error: unknown) => {
        if (isOutage(error)) release(true);
        throw error;
      });
    };
    const result = await patiently(attempt, () => !pool.ending && !inTransaction && (repeatable || !sent));
    inTransaction = begins || (inTransaction && sql !== "commit" && sql !== "rollback");
    return result;
  }

  return { query, release } as unknown as PostgresPoolClient;
}

/** SQLite keeps a NUL in text, and PostgreSQL refuses the whole statement, such as a batch of the audit. */
const storable = (value: unknown) => (typeof value === "string" ? value.replaceAll("\0", "\uFFFD") : value);

function cannotConnect(error: unknown): Failure {
  const cause = messageOf(error instanceof AggregateError ? error.errors[0] : error);
  return new Failure({
    code: "store-failed",
    message: `Purser cannot connect to its database: ${cause}.`,
    fix: "Check that PostgreSQL is up, and that PURSER_DATABASE_URL reads postgres://USER:PASSWORD@HOST:PORT/DATABASE.",
  });
}
