/** Tokens that can be told by their form alone, whatever name they stand under. */
export const TOKEN_FORMS = [
  // Forges and package registries
  /\b(?:gh[pousr]_|github_pat_|purser_(?:key|node|join)_|gl(?:pat|dt|rt|ptt|cbt)-|npm_(?=\w{36})|pypi-Ag|hf_(?=[A-Za-z]{34})|dckr_pat_)[\w-]{16,}/,
  // Model vendors and clouds
  /\b(?:gsk_|AIza|ya29\.|GOCSPX-|do[opr]_v1_|hv[sb]\.|AGE-SECRET-KEY-1)[\w-]{16,}/,
  /\bsk-(?=[\w-]{0,60}[A-Z\d])[\w-]{20,}/,
  /\b(?:AKIA|ASIA)[A-Z\d]{16}\b/,
  // Payments, trackers, mail and chat
  /\b(?:[sr]k_(?:live|test)_|whsec_|shp(?:at|ss|ca)_|sq0(?:atp|csp)-|lin_api_|ATATT3|xox[abeprs]-|xapp-\d-)[\w-]{16,}/,
  /\bSG\.[\w-]{16,32}\.[\w-]{16,}|(?<!\d)\d{8,10}:AA[\w-]{33}/,
  // Whoever has the address of a webhook can post with it.
  /hooks\.slack\.com\/services\/\w{7,20}\/\w{7,20}\/\w{16,}|discord(?:app)?\.com\/api\/webhooks\/\d{9,30}\/[\w-]{30,}/,
  /\beyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*/,
];

/** Prose and code have these prefixes too, so they count only where a wrong guess costs little. */
export const LOOSE_TOKEN_FORM = /\b(?:npm_(?=[A-Za-z\d]{16})|pypi-|hf_|sk-)[\w-]{16}/;
