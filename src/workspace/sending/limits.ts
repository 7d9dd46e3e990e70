// The CLI loads this file, so it imports nothing.

export const LARGEST_UPLOAD = 4 * 1024 ** 3;

/** Under the 1 MiB that nginx takes in a request unless it is told otherwise. */
export const PIECE_BYTES = 1_000_000;

export const MOST_REPOSITORIES = 200;
export const MOST_REFS = 1000;

/** Of the files that one repository checks out. */
export const LARGEST_CHECKOUT = 20 * 1024 ** 3;

/** Of all that one member has sent to a node. An upload takes twice its size while it is unpacked. */
export const MEMBERS_SHARE = 4 * LARGEST_UPLOAD;

export const UPLOAD_KEPT_MS = 24 * 60 * 60_000;
