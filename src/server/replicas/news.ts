/** What one server tells the others, and what goes with it. Any of it can be lost, so nothing may rest on it. */
export interface News {
  /** A key, a role or a membership has ended. */
  team: [];
  approval: [id: string];
  merge: [id: string];
  run: [id: string];
  /** A run was passed on, to this server or to any. */
  offer: [server: string];
  /** An event waits to be handed out. */
  inbox: [];
  /** A chat service was connected, or taken away. */
  chat: [];
  /** A digest of the teller's config.toml and public URL, which should be every server's. */
  settings: [digest: string];
  /** A server has come or gone. */
  servers: [];
}
