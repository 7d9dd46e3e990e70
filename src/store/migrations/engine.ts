/** Queries are written once. Only a migration, or a backup, may ask which database it runs on. */
export type Engine = "sqlite" | "postgres";
