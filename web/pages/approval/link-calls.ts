import { startAuthentication, startRegistration } from "@simplewebauthn/browser";
import { useQuery } from "@tanstack/react-query";
import { Failure } from "../../../src/platform/failure.ts";
import { request } from "../../api/client.ts";

// These pages act through the link that they were opened with, which on one's own machine needs no sign-in.

export async function post<T>(link: string, step: string, body: object = {}): Promise<T> {
  return (await request(`${link}/${step}`, { method: "POST", body: JSON.stringify(body) })).json();
}

export function useView<T>(link: string, isLive: (view: T) => boolean) {
  return useQuery<T>({
    queryKey: ["view", link],
    queryFn: async ({ signal }) => (await request(`${link}/view`, { signal })).json(),
    refetchInterval: ({ state }) => state.data !== undefined && isLive(state.data) && 2000,
    gcTime: 0,
  });
}

const EXPLANATIONS: Record<string, [message: string, fix: string]> = {
  NotAllowedError: ["No passkey was used.", "Nothing has changed."],
  InvalidStateError: ["That device already holds one of your passkeys.", "Use another."],
};

function explain({ name, message: said }: Error): never {
  const [message, fix] = EXPLANATIONS[name] ?? [`The passkey could not be used: ${said}.`, "Try another browser."];
  throw new Failure({ code: "passkey-unused", message, fix });
}

export type CreationOptions = Parameters<typeof startRegistration>[0]["optionsJSON"];

export async function signatureFor(link: string) {
  return startAuthentication({ optionsJSON: await post(link, "challenge") }).catch(explain);
}

export function createPasskey(optionsJSON: CreationOptions) {
  return startRegistration({ optionsJSON }).catch(explain);
}
