import { Failure } from "../platform/failure.ts";

/** The database did not answer, which says nothing about what was asked of it. */
export const isStoreFailure = (error: unknown) => error instanceof Failure && error.problem.code === "store-failed";
