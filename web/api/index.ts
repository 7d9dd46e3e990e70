export { call, download, type Input, type Output, openSocket, problemOf, stream } from "./client.ts";
export { onServer, styleNonce } from "./page.ts";
export { usePages } from "./paged.ts";
export { queries, useAction, useApi } from "./queries.ts";
export { useViewer } from "./viewer.ts";
