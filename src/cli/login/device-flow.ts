import { setTimeout as pause } from "node:timers/promises";
import { Failure } from "../../platform/failure.ts";
import { isPassingTrouble } from "../../roles/forge.ts";
import type { SignedIn } from "../../server/control/sign-in.ts";
import type { Target } from "../../server/control/sign-in-target.ts";
import { api } from "../client.ts";
import { note } from "../output.ts";
import { offerInBrowser } from "./browser.ts";

export async function runDeviceFlow(target: Target, clientId: string | undefined): Promise<SignedIn> {
  const device = await api("post /sign-in/device", { target, clientId });
  note(`Open ${device.verificationUrl} and enter the code ${device.userCode}`);
  await offerInBrowser(device.verificationUrl);

  for (const deadline = performance.now() + device.expiresInSeconds * 1000; performance.now() < deadline; ) {
    await pause(Math.max(device.intervalSeconds * 1000, 100));
    const poll = await api("post /sign-in/device/poll", { target, device, clientId }).catch((error: unknown) => {
      // The code stays good through a dropped connection.
      if (isPassingTrouble(error)) return undefined;
      throw error;
    });
    if (poll?.signedIn) return poll.signedIn;
    device.intervalSeconds = poll?.intervalSeconds ?? device.intervalSeconds;
  }
  throw new Failure({
    code: "code-expired",
    message: "The code expired before it was entered.",
    fix: "Run purser login again.",
  });
}
