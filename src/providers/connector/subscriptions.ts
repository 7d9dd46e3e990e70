import { z } from "zod";
import type { ConnectorDefinition } from "../../roles/connector.ts";
import type { HostAgent } from "../../roles/host-agent.ts";
import { ANTHROPIC, OPENAI } from "./built-in.ts";
import { BEARER, operation } from "./operation.ts";

/** What a built-in connector becomes while its sign-in is a subscription. */
export interface Subscription {
  agent: HostAgent;
  definition: ConnectorDefinition;
}

const token = z.string().regex(/^[!-~]{6,}$/);

/** These go into headers, variables and JSON as they are. */
const word = z.string().regex(/^[\w.:|-]+$/);

const claudeFile = z.object({
  claudeAiOauth: z.object({ accessToken: token, expiresAt: z.number(), subscriptionType: word.catch("") }),
});

const CLAUDE_CODE: Subscription = {
  agent: {
    title: "Claude Code",
    program: "claude",
    signInCommand: "claude auth login",
    folder: { variable: "CLAUDE_CONFIG_DIR", usual: ".claude" },
    file: ".credentials.json",
    accessIn(json) {
      const held = claudeFile.safeParse(json).data?.claudeAiOauth;
      return held && { token: held.accessToken, expiresAt: held.expiresAt, facts: { plan: held.subscriptionType } };
    },
    // It renews as it starts. A short command such as `auth status` can exit before the new tokens are saved.
    renewal: {
      args: [
        ...["--print", "--verbose", "--input-format=stream-json", "--output-format=stream-json"],
        ...["--safe-mode", "--setting-sources=", "--strict-mcp-config", "--tools=", "--no-session-persistence"],
      ],
      input: [],
    },
    caution:
      "Anthropic's terms keep subscriptions for your own use of Claude Code, and forbid other products to route requests through them. Purser relays your requests, so read docs/sessions/agents.md#terms first. An API key is not in doubt.",
  },
  definition: {
    ...ANTHROPIC,
    borrows: true,
    env: ["CLAUDE_CODE_OAUTH_TOKEN"],
    header: BEARER,
    variants: undefined,
    fixedEnv: { ...ANTHROPIC.fixedEnv, CLAUDE_CODE_SUBSCRIPTION_TYPE: "{plan}" },
  },
};

const AUTH_CLAIM = "https://api.openai.com/auth";

const claimsOf = <T extends z.ZodType>(claims: T) =>
  token
    .transform((jwt, context): unknown => {
      try {
        return JSON.parse(Buffer.from(jwt.split(".")[1] ?? "", "base64url").toString());
      } catch {
        context.addIssue("is not a JWT");
        return z.NEVER;
      }
    })
    .pipe(claims);

/** All that Codex reads from an id token. Parsing drops every other claim. */
const identity = z.object({
  email: z.string().optional(),
  [AUTH_CLAIM]: z.object({
    chatgpt_plan_type: word.optional(),
    chatgpt_account_id: word.optional(),
    chatgpt_user_id: word.optional(),
    chatgpt_account_is_fedramp: z.boolean().optional(),
  }),
});

const codexFile = z.object({
  auth_mode: z.literal("chatgpt").nullish(),
  tokens: z.object({ access_token: token, account_id: word, id_token: claimsOf(identity) }),
});

const expiry = claimsOf(z.object({ exp: z.number() }));

/** Codex reads its id token without checking a signature, so one that proves nothing serves as well. */
const unsigned = (claims: object) =>
  [{ alg: "none" }, claims, "unsigned"]
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .join(".");

const CODEX: Subscription = {
  agent: {
    title: "Codex",
    program: "codex",
    signInCommand: "codex -c cli_auth_credentials_store=file login",
    folder: { variable: "CODEX_HOME", usual: ".codex" },
    file: "auth.json",
    accessIn(json) {
      const held = codexFile.safeParse(json).data?.tokens;
      const expires = expiry.safeParse(held?.access_token).data?.exp;
      if (!held || expires === undefined) return undefined;
      return {
        token: held.access_token,
        expiresAt: expires * 1000,
        login: held.id_token.email,
        account: `${held.account_id} ${held.id_token[AUTH_CLAIM].chatgpt_user_id}`,
        facts: { account: held.account_id, "id-token": unsigned(held.id_token) },
      };
    },
    renewal: {
      args: ["-c", "cli_auth_credentials_store=file", "-c", "features.plugins=false", "app-server"],
      input: [
        { id: "start", method: "initialize", params: { clientInfo: { name: "purser", version: "1" } } },
        { method: "initialized" },
        { id: "renew", method: "account/read", params: { refreshToken: true } },
      ],
      answered: '"id":"renew"',
    },
    caution:
      "OpenAI recommends an API key for unattended work and for public repositories: see docs/sessions/agents.md#terms.",
  },
  definition: {
    hosts: ["chatgpt.com"],
    borrows: true,
    commands: OPENAI.commands,
    env: [],
    header: BEARER,
    // One token serves each of a person's workspaces, and the session does not get to choose.
    fixedHeaders: { "chatgpt-account-id": "{account}" },
    homeFiles: {
      ...OPENAI.homeFiles,
      ".codex/auth.json": JSON.stringify({
        auth_mode: "chatgpt",
        OPENAI_API_KEY: null,
        tokens: { id_token: "{id-token}", access_token: "{sealed}", refresh_token: "", account_id: "{account}" },
        // Codex renews by this date when a token shows no expiry, and a sealed value never needs it.
        last_refresh: "2999-01-01T00:00:00Z",
      }),
    },
    operations: [
      operation("responses", "POST", "/backend-api/codex/responses"),
      operation("responses-socket", "GET", "/backend-api/codex/responses"),
      operation("compact", "POST", "/backend-api/codex/responses/compact"),
      operation("models", "GET", "/backend-api/codex/models", { client_version: "*" }),
      operation("workspace", "GET", "/backend-api/wham/accounts/check"),
      operation("usage", "GET", "/backend-api/wham/{usage,rate-limit-reset-credits}"),
      operation("start-up-notice", "GET", "/backend-api/wham/security-setup"),
      // What an organisation has set for Codex holds in a session too.
      operation("managed-settings", "GET", "/backend-api/wham/{config/bundle,settings/user}"),
    ],
  },
};

export const SUBSCRIPTIONS = new Map([
  ["anthropic", CLAUDE_CODE],
  ["openai", CODEX],
]);
