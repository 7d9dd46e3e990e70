/** What one server tells the others, and what goes with it. Each only says that the store has something new. */
export interface News {
  /** A key, a role or a membership has ended. */
  team: [];
  approval: [id: string];
  merge: [id: string];
  run: [id: string];
  /** An event waits to be handed out. */
  inbox: [];
  /** A chat service was connected, or taken away. */
  chat: [];
  /** A server has come or gone. */
  servers: [];
}
