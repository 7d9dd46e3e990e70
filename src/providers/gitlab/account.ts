import { z } from "zod";
import { Failure } from "../../platform/failure.ts";
import type { DeviceFlow } from "../../roles/app-host.ts";
import type { ForgeClient } from "../../roles/provider.ts";
import { createDeviceFlow } from "../device-flow.ts";
import { parseJsonReply, unexpectedStatus } from "../forge-calls.ts";
import { manifest } from "./manifest.ts";
import type { Site } from "./site.ts";

export async function signedInUser(client: ForgeClient, site: Site): Promise<{ login: string }> {
  const call = { url: `${site.apiUrl}/user` };
  const reply = await client(call);
  if (reply.status === 403 && reply.body.includes("insufficient_scope")) {
    throw new Failure({
      code: "token-scope",
      message: `The token is good on ${site.host}, but may not use its API.`,
      fix: `Make one with the api scope, or read_api to only read, at ${site.webUrl}${manifest.tokenPath}`,
    });
  }
  if (reply.status !== 200) throw unexpectedStatus(call, reply);
  return { login: parseJsonReply(call, reply, z.object({ username: z.string() })).username };
}

export function deviceFlowAt({ host, webUrl }: Site): DeviceFlow {
  const registration = `Add an application at ${webUrl}/-/user_settings/applications, with the api scope, any redirect URI, and Confidential unticked.`;
  const flow = createDeviceFlow({
    host,
    title: manifest.title,
    deviceUrl: `${webUrl}/oauth/authorize_device`,
    tokenUrl: `${webUrl}/oauth/token`,
    scope: "api",
    explain(error, { clientId }) {
      if (error === "Not Found") {
        return {
          code: "device-flow-disabled",
          message: `${webUrl} has no device flow, which came with GitLab 17.9.`,
          fix: `Check the address, or run purser login ${webUrl} --provider gitlab --with-token.`,
        };
      }
      if (!["invalid_client", "unauthorized_client", "invalid_scope"].includes(error)) return undefined;
      return {
        code: "app-unknown",
        message: `${host} will not sign in through the application ${clientId} (${error}).`,
        fix: `${registration} Give its Application ID with --client-id.`,
      };
    },
  });
  return { ...flow, registration };
}
