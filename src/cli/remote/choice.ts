/** Where this command's calls go, and as whom. Set once, before the command runs. */
export const chosen: {
  server?: string;
  /** A later command would have to name the server again. */
  byFlag?: boolean;
  asService?: boolean;
} = {};
