import { test } from "vitest";
import { outputOf } from "../test/support/processes.ts";
import { compare, inTurns, pick, report } from "./support/figures.ts";
import { projectOnGitHub, REPOSITORY } from "./support/github.ts";
import { srt } from "./support/peers.ts";
import { firstOutput } from "./support/shell.ts";

const READ_REPOSITORY = `curl -fsS -H "Authorization: Bearer $GH_TOKEN" https://api.github.com/repos/${REPOSITORY}`;

test("starting a session, signed in, in a small repository", async () => {
  const { user, token } = await projectOnGitHub();
  const underSrt = srt(user, { host: "api.github.com", variable: "GH_TOKEN" });
  const purser = (command, wanted) => firstOutput(user, ["purser", "run", "--", ...command], wanted);
  const contenders = (command, wanted) => ({
    purser: () => purser(command, wanted),
    srt: () => firstOutput(user, [...underSrt, ...command], wanted, { env: { GH_TOKEN: token } }),
  });
  const echo = ["echo", "hello"];
  const apart = { rounds: 7, warmUps: 1, pauseMs: 200 };

  const node = () => firstOutput(user, ["node", "-p", "'hello'"], "hello");
  const echoed = await inTurns({ ...contenders(echo, "hello"), "Node alone": node }, apart);
  compare("`purser run` to first output", "ms", pick(echoed, "output"), 2);
  const replied = await inTurns(contenders(["sh", "-c", READ_REPOSITORY], REPOSITORY), apart);
  compare("to a first HTTPS reply", "ms", pick(replied, "output"), 3);
  compare("to its exit", "ms", pick(echoed, "exit"));

  const { inARow } = await inTurns({ inARow: () => purser(echo, "hello") }, { rounds: 9, warmUps: 4 });
  report("to first output, with no pause between runs", "ms", inARow.output);
  const withoutDaemon = () => outputOf(user.purser(["daemon", "stop"])).then(() => purser(echo, "hello"));
  const { cold } = await inTurns({ cold: withoutDaemon }, { rounds: 3, warmUps: 0, pauseMs: 200 });
  report("to first output, with no daemon running", "ms", cold.output);
});
