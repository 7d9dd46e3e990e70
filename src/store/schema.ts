import type { Generated, Kysely } from "kysely";

// Times are milliseconds since the epoch. Structured values are JSON text, so that every query runs on both databases.
// A new table also gets a line in keeping/tables.ts.

export interface Tables {
  connections: { id: string; provider: string; base_path: string };
  data_key: {
    only: 1;
    /** Tells this store and its backups from any other. */
    installation: string;
    /** Changes with the data key and with a restore. A server that began under another must stop. */
    generation: string;
    /** Under the master key. */
    wrapped: string;
    /** When it was last restored, and when that backup had been made. */
    restored_at: number | null;
    restored_from: number | null;
  };
  credentials: {
    owner: string;
    connection: string;
    kind: "account" | "app" | "chat" | "entrance";
    ciphertext: string;
    /** Changes with every write, so that a slow renewal cannot overwrite a later sign-in. */
    revision: string;
    renewing_until: number | null;
  };
  repositories: { owner: string; connection: string; path: string; parent: string | null; checked_at: number };
  trusted_files: { owner: string; hash: string; trusted_at: number };
  sessions: {
    id: string;
    owner: string;
    name: string;
    node: string;
    parent: string | null;
    family: string;
    depth: number;
    state: "running" | "ended" | "interrupted";
    identity: "developer" | "app";
    command: string;
    source: string;
    grant: string;
    started_at: number;
    ended_at: number | null;
    exit_code: number | null;
  };
  session_titles: { session: string; title: string };
  model_choices: { owner: string; purpose: string; connection: string; model: string };
  /** What a session's calls that are under way could still use of a monthly budget. */
  budget_holds: { session: string; month: string; tokens: number; nano_usd: number };
  model_usage: {
    session: string;
    /** 1 for what its descendants used. */
    by_children: number;
    connection: string;
    model: string;
    billing: "priced" | "unknown" | "subscription";
    calls: number;
    estimated: number;
    input: number;
    output: number;
    cache_read: number;
    cache_write: number;
    nano_usd: number;
  };
  /** What each person used on each day (`2027-01-31`, in UTC). It outlasts the sessions. */
  daily_usage: Pick<Tables["model_usage"], "connection" | "model" | "billing" | "calls" | "nano_usd"> & {
    day: string;
    owner: string;
    /** As `CONNECTION/PATH`, or empty. */
    repository: string;
    tokens: number;
  };
  created_branches: { family: string; connection: string; path: string; branch: string };
  changes: {
    id: Generated<number>;
    owner: string;
    key: string;
    state: "open" | "closed" | "merged";
    /** What a search looks in. */
    words: string;
    content: string;
    active_at: number;
    seen_at: number;
  };
  /** What the forge has accepted from sessions. A row outlasts its session. */
  pushes: {
    id: Generated<number>;
    owner: string;
    connection: string;
    path: string;
    branch: string;
    commit: string | null;
    session_id: string;
    session: string;
    family: string;
    time: number;
    /** The key of the change that the branch heads, once that is known, and when the forge was last asked. */
    change: string | null;
    looked_at: number;
  };
  people: { owner: string; authority: string };
  members: {
    owner: string;
    connection: string;
    /** The forge's id for them, which outlasts a change of login and is never given to anybody else. */
    account: string;
    login: string;
    role: "admin" | "member";
    /** `lapsed` is for somebody who is no longer in an admitted organisation, and who may be again. */
    state: "active" | "lapsed" | "removed";
    /** The organisation that lets them in, unless they were admitted by name. */
    organisation: string | null;
    /** When the forge last said that they are in it. */
    checked_at: number;
  };
  organisations: { connection: string; id: string; name: string };
  member_keys: {
    id: string;
    owner: string;
    kind: "api" | "browser";
    name: string;
    hash: string;
    created_at: number;
    expires_at: number | null;
    used_at: number | null;
  };
  member_limits: { owner: string; name: string; value: string };
  dismissals: { owner: string; key: string; expires_at: number };
  chat_links: { connection: string; chat_user: string; name: string; owner: string };
  tickets: { kind: string; hash: string; content: string; expires_at: number };
  nodes: {
    id: string;
    name: string;
    kind: "server" | "node" | "laptop";
    /** A laptop's. */
    owner: string | null;
    /** Of the secret that it dials in with. A laptop uses its owner's key instead. */
    hash: string | null;
    /** How many sessions it runs at once. */
    capacity: number;
    drained: number;
    /** The server that holds its link, and which link that is. */
    server: string | null;
    link: string | null;
    /** Where other servers reach it, if it is one. */
    address: string | null;
    build: string | null;
    /** The last of its records that the store has: the start of its process that sent it, and its number in that. */
    booked_boot: string | null;
    booked: number;
    joined_at: number;
    seen_at: number | null;
  };
  node_tokens: { hash: string; uses_left: number; expires_at: number };
  passkeys: { id: string; owner: string; name: string; public_key: string; counter: number; created_at: number };
  approvals: {
    id: string;
    owner: string;
    /** The family of sessions that may use it. Empty for the person's own commands. */
    family: string;
    digest: string;
    /** Set only while it is pending, so that asking twice for the same thing makes one approval. */
    pending_key: string | null;
    state: "pending" | "approved" | "denied";
    content: string;
    created_at: number;
    expires_at: number;
    decided_by: string | null;
  };
  approved_effects: { approval: string; hash: string; uses_left: number };
  intents: {
    key: string;
    owner: string;
    node: string;
    action: string;
    payload: string;
    state: "prepared" | "sent" | "done" | "failed" | "unknown";
    receipt: string | null;
    revision: string;
    /** While this is in the future, whoever sent it is still waiting for the answer. */
    busy_until: number;
    updated_at: number;
  };
  merges: {
    id: string;
    owner: string;
    node: string;
    change: string;
    /** Set only while it is under way, so that a change has one merge at a time. */
    active_key: string | null;
    content: string;
    report: string;
    /** When somebody called it off, for the server that drives it to find. */
    called_off_at: number | null;
    created_at: number;
  };
  review_ledgers: {
    owner: string;
    change: string;
    content: string;
    revision: string;
    /** Whoever is publishing, until `held_until`, and on which node. */
    holder: string;
    node: string;
    held_until: number;
  };
  review_objections: { owner: string; subject: string; signed_at: number };
  runs: {
    sequence: Generated<number>;
    id: string;
    owner: string;
    workflow: string;
    version: number;
    title: string;
    input: string;
    cwd: string;
    /** The caller's environment and network settings, encrypted. Erased when the run ends. */
    origin: string | null;
    dedupe_key: string | null;
    /** The key while it is taken: until the run ends, or for good when `once` is 1. */
    held_key: string | null;
    once: number;
    group_key: string | null;
    lane: string | null;
    /** The node that last worked on it. */
    node: string;
    /** A run is a chain of legs, each one execution in the engine. `execution` is null until the engine has this one. */
    leg: number;
    execution: string | null;
    /** The execution whose finished steps this leg starts with. */
    inherits: string | null;
    retries: number;
    /** A restore leaves runs `paused`. That counts as ended, until their owner resumes or cancels them. */
    state: "running" | "waiting" | "paused" | "done" | "failed" | "cancelled" | "superseded";
    phase: string | null;
    waiting_for: string | null;
    result: string | null;
    problem: string | null;
    failed_step: string | null;
    /** The sequence of its last event. */
    events: number;
    started_at: number;
    ended_at: number | null;
  };
  run_events: { run: string; sequence: number; time: number; key: string | null; event: string };
  run_sessions: {
    session: string;
    /** The first to have had it. */
    run: string;
    /** The run that has yet to stop it. */
    held_by: string | null;
    /** The run that bears what it spends now. Null once a person has resumed it. */
    paid_by: string | null;
    /** Set once it has been removed, so that its transcript can still be found. */
    removed_name: string | null;
    removed_at: number | null;
  };
  automation_versions: { name: string; version: number; source: string; saved_by: string; saved_at: number };
  automation_switches: {
    id: string;
    automation: string;
    /** Each as `CONNECTION/NAME`, or empty. */
    repository: string;
    channel: string;
    terms: string;
    /** The environment that it was switched on in, encrypted. */
    origin: string;
    /** An event from before this starts nothing. */
    since: number;
    /** When its schedule next comes round, and why no run started the last time that it did. */
    due_at: number | null;
    problem: string | null;
  };
  automation_state: { automation: string; scope: string; name: string; value: string };
  automation_questions: { id: string; run: string; content: string; answer: string | null };
  /** The run that last had each lane. It has it until it ends. */
  lanes: { lane: string; run: string };
  /** The events that waits have received. The taker is the run, or its lane where runs join. */
  taken_events: { taker: string; event: string; run: string; step: string; time: number };
  kept_sessions: { id: string; owner: string; used_at: number };
  chat_turns: {
    sequence: Generated<number>;
    /** The mention's event key. */
    key: string;
    connection: string;
    channel: string;
    thread: string;
    chat_user: string;
    owner: string;
    run: string | null;
    /** What its run has settled, for the turns after it. */
    notes: string;
    /** The messages that have been posted for it. `told` is 1 once they include its end. */
    shown: string;
    told: number;
    /** The server that is bringing the thread up to date, and until when no other may. */
    teller: string | null;
    telling_until: number | null;
  };
  run_notes: { sequence: Generated<number>; home: string; journal: string; entry: string };
  run_files: { home: string; path: string; part: number; base64: string };
  agent_events: { session: string; sequence: number; event: string };
  hooks: {
    connection: string;
    /** Empty for a secret that serves the whole connection. */
    repository: string;
    /** Whose sign-in polls it. */
    owner: string;
    /** The scheme, the secret and the way out for polls, encrypted. */
    ciphertext: string;
    /** Where the hook that Purser registered delivers to. */
    url: string | null;
    /** When the last poll that succeeded began. */
    polled_at: number | null;
    /** When it is next polled. Whoever polls moves it on first, which is the lease. */
    poll_at: number | null;
    problem: string | null;
  };
  inbox: {
    sequence: Generated<number>;
    id: string;
    connection: string;
    repository: string | null;
    type: string;
    /** Names the happening. Null for a delivery that brought no new one. */
    key: string | null;
    via: "hook" | "poll" | "socket";
    /** `known` is what the first poll found, which had happened before anyone listened. */
    state: "pending" | "done" | "set-aside" | "duplicate" | "ignored" | "known";
    happening: string | null;
    /** The subscribers that have had it. */
    handled: string;
    failures: number;
    reason: string | null;
    /** While it is pending: when it is next handed out. Whoever does so moves it on first, which is the lease. */
    due_at: number | null;
    node: string | null;
    time: number;
  };
  sighted: {
    connection: string;
    subject: string;
    value: string;
    time: number;
    revision: number;
    noted_at: number;
    via: "poll" | "hook";
  };
  events: { sequence: Generated<number>; time: number; owner: string; session: string | null };
  audit: {
    id: Generated<number>;
    time: number;
    owner: string;
    session_id: string | null;
    session: string | null;
    actor: string | null;
    action: string;
    target: string;
    decision: "allow" | "refuse" | "ask";
    reason: string;
    flag: string | null;
  };
}

export type Database = Kysely<Tables>;
