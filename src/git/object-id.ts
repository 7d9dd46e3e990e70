/** For use inside a pattern: SHA-1 or SHA-256, as git prints them. */
export const OBJECT_ID = "[0-9a-f]{40}(?:[0-9a-f]{24})?";

export const WHOLE_ID = new RegExp(`^${OBJECT_ID}$`);

/** As far as people and agents may cut one short. */
export const ABBREVIATED_ID = /^[0-9a-f]{7,64}$/;

/** One length everywhere, so that a commit reads the same in the terminal, the dashboard and a comment. */
export const shortId = (id: string) => id.slice(0, 10);
