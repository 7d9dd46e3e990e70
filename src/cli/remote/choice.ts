/** Where this command's calls go, and as whom. Set once, before the command runs. */
export const chosen: {
  server?: string;
  /** A later command would have to name the server again. */
  byFlag?: boolean;
  asService?: boolean;
} = {};

/** In place of an address, this means the Purser on one's own machine. */
export const NO_SERVER = "none";

/** What a later command needs in order to ask the same Purser, if anything. */
export const serverFlag = () => (chosen.byFlag ? `--server ${chosen.server ?? NO_SERVER}` : undefined);
