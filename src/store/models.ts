import type { Purpose } from "../roles/model-router.ts";
import type { Database } from "./schema.ts";

export interface ChosenModel {
  connection: string;
  model: string;
}

/** The model that each person has chosen for each purpose, and the titles that models have given their sessions. */
export class ModelStore {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  async chosen(owner: string): Promise<Partial<Record<Purpose, ChosenModel>>> {
    const rows = await this.#db.selectFrom("model_choices").selectAll().where("owner", "=", owner).execute();
    return Object.fromEntries(rows.map(({ purpose, connection, model }) => [purpose, { connection, model }]));
  }

  async choose(owner: string, purpose: Purpose, { connection, model }: ChosenModel): Promise<void> {
    await this.#db
      .insertInto("model_choices")
      .values({ owner, purpose, connection, model })
      .onConflict((conflict) => conflict.columns(["owner", "purpose"]).doUpdateSet({ connection, model }))
      .execute();
  }

  async unchoose(owner: string, purpose: Purpose): Promise<void> {
    await this.#db
      .deleteFrom("model_choices")
      .where((where) => where.and({ owner, purpose }))
      .execute();
  }

  /** Does nothing for a session that has been removed meanwhile, or has a title. */
  async entitle(session: string, title: string): Promise<void> {
    await this.#db
      .insertInto("session_titles")
      .columns(["session", "title"])
      .expression(({ selectFrom, val }) =>
        selectFrom("sessions")
          .select(["id", val(title).as("title")])
          .where("id", "=", session),
      )
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }

  /** By session, for a page's worth. */
  async titles(sessions: string[]): Promise<Map<string, string>> {
    if (sessions.length === 0) return new Map();
    const rows = await this.#db.selectFrom("session_titles").selectAll().where("session", "in", sessions).execute();
    return new Map(rows.map(({ session, title }) => [session, title]));
  }
}
