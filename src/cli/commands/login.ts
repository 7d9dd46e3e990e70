import { usageFailure } from "../../platform/failure.ts";
import { pathsFor } from "../../platform/paths.ts";
import { printable } from "../../platform/text.ts";
import { DEFAULT_FORGE_HOST, FORGE_MANIFESTS } from "../../providers/manifests.ts";
import { command, JSON_OPTION } from "../command.ts";
import { resolveTool } from "../first-run/registry-login.ts";
import { describeSignIn, signIn } from "../login/sign-in.ts";
import { report } from "../output.ts";
import { chosen } from "../remote/choice.ts";

export default command({
  usage: "login [HOST[:PORT] | CONNECTOR | TOOL[=URL]] [options]",
  operands: [0, 1],
  options: {
    provider: {
      value: "NAME",
      help: `For a host of your own: ${FORGE_MANIFESTS.map(({ id }) => id).join(", ")} or litellm`,
    },
    "with-token": {
      help: "Read a token from standard input",
      surplus: "A token goes on standard input, or at the prompt, and never among the arguments. ",
    },
    username: { value: "NAME", help: "With --with-token, for a host that wants a user name too" },
    subscription: { help: "Use the subscription that your own Claude Code or Codex is signed in with" },
    "from-gh": { help: "Use the token that gh is signed in with" },
    "create-app": { help: "Create your own App, then sign in through it" },
    org: { value: "NAME", help: "With --create-app, make it this organisation's" },
    permit: {
      value: "ACTION",
      repeatable: true,
      help: "With --create-app, add what this action needs, such as change-ci",
    },
    "client-id": { value: "ID", help: "Sign in through an App that someone else created" },
    ...JSON_OPTION,
  },
  examples: [
    "login",
    "login anthropic --with-token",
    "login git.example.com --provider gitea --with-token",
    "login --server purser.example.com",
  ],
  async run(values, [typed]) {
    const { json, server: _server, ...how } = values as typeof values & { server?: string };
    if (chosen.server && !chosen.asService && typed === undefined && Object.keys(how).length === 0) {
      const signedIn = await (await import("../remote/sign-in.ts")).signInToServer(chosen.server);
      return report(json, signedIn, ({ server, login, role }) => [
        printable(`Signed in to ${server} as ${login}${role === "admin" ? ", an admin" : ""}.`),
        ...(chosen.byFlag
          ? [
              `To use it, add --server ${server} to a command. To use it always, put this at the top of ${pathsFor(process.env).configFile}:`,
              `  server = "${server}"`,
            ]
          : []),
      ]);
    }
    const name = typed ?? DEFAULT_FORGE_HOST;
    const methods = (["with-token", "subscription", "from-gh", "create-app", "client-id"] as const).filter(
      (flag) => values[flag],
    );
    if (methods.length > 1)
      throw usageFailure(`--${methods.join(" and --")} are different ways to sign in.`, "Choose one.");
    if ((values.org || values.permit) && !values["create-app"])
      throw usageFailure("--org and --permit describe a new App.", "Add --create-app.");
    const { username, org: organisation, permit: optIns, "client-id": clientId } = values;
    const result = await signIn(await resolveTool({ name, provider: values.provider }), {
      method: methods[0],
      username,
      organisation,
      optIns,
      clientId,
    });
    return report(values.json, result, () => [describeSignIn(result)]);
  },
});
