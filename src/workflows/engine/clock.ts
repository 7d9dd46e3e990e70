/** A larger difference is a clock that was set back, and not one that is slewed or another server's. */
export const SET_BACK_MS = 10_000;
