import { baseOfWork } from "../../review/local-work.ts";
import { inspectSource } from "../../workspace/source.ts";
import { place } from "../client.ts";
import { sendWork } from "./send-work.ts";

/** Sends the checkout to the server, with the base that its work is to be compared with. */
export async function sendForReview(named: string | undefined) {
  const { cwd, env } = place();
  const base = await baseOfWork(cwd, env, named);
  const { upload } = await sendWork(await inspectSource(cwd, env), { "refs/purser/base": base.tip });
  return { ...upload, base };
}
