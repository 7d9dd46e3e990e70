import { usageFailure } from "../../platform/failure.ts";
import { bareSecret } from "../../platform/pasted-secret.ts";
import { printable } from "../../platform/text.ts";
import type { Operations } from "../../server/api/routes.ts";
import { api } from "../client.ts";
import { command, JSON_OPTION, misuse } from "../command.ts";
import { dimHeading, report, table } from "../output.ts";
import { readSecret } from "../prompts.ts";

const USAGE = "members [list] | add NAME | remove NAME | application CLIENT-ID [options]";

export default command({
  usage: USAGE,
  operands: [0, 2],
  options: {
    org: { help: "NAME is an organisation, and stands for all who are in it" },
    role: { value: "ROLE", help: "With add: admin, or member" },
    forge: { value: "HOST", help: "Where NAME is, if not at your own forge" },
    ...JSON_OPTION,
  },
  examples: [
    "members add octocat",
    "members add octocat --role admin",
    "members add acme --org",
    "members application Iv23li0 < secret.txt",
  ],
  async run({ org, role, forge, json }, [verb = "list", name]) {
    if (role !== undefined && (org || verb !== "add"))
      throw usageFailure(
        "--role is for adding one user.",
        "An organisation's people are members. Add each admin by name.",
      );
    if (verb === "list" && !name) return report(json, await api("get /members", {}), describe);
    if (verb === "add" && name && org)
      return report(json, await api("post /organisations", { name, forge }), ({ name, url }) => [
        printable(`Everybody in ${name} can sign in at ${url}`),
      ]);
    if (verb === "add" && name) {
      const added = await api("post /members", {
        login: name,
        forge,
        role: role?.toLowerCase() as "admin" | undefined,
      });
      return report(json, added, ({ login, role, url }) => [
        printable(`${login} is ${role === "admin" ? "an admin" : "a member"}, and can sign in at ${url}`),
      ]);
    }
    if (verb === "remove" && name && org)
      return report(json, await api("delete /organisations/{name}", { name, forge }), ({ removed, left }) => [
        printable(`Removed ${removed}.${left.length > 0 ? ` With it went ${left.join(", ")}.` : ""}`),
      ]);
    if (verb === "remove" && forge !== undefined && !org)
      throw usageFailure(
        "A member is removed by name alone, without --forge.",
        "Use the name that purser members lists. It is LOGIN@HOST where two members have one login.",
      );
    if (verb === "remove" && name)
      return report(json, await api("delete /members/{login}", { login: name }), ({ removed }) => [
        printable(`Removed ${removed}. Their keys, sign-ins, sessions and runs have ended, and their work is kept.`),
      ]);
    if (verb !== "application" || !name) throw misuse(USAGE, verb);
    const clientSecret = bareSecret(await readSecret("Client secret"));
    return report(json, await api("post /application", { forge, clientId: name, clientSecret }), (set) => [
      `People now sign in through that application at ${set.forge}. Its callback URL must be ${set.redirectUrl}`,
    ]);
  },
});

function describe({ members, organisations, serviceAccount }: Operations["get /members"]["output"]): string[] {
  const rows = [
    ...members.map(({ login, role, forge, through }) => [
      login,
      role,
      forge,
      through ? `through ${through}` : "by name",
    ]),
    ...organisations.map(({ name, forge }) => [name, "organisation", forge, "by name"]),
  ];
  const signIns = serviceAccount.map(({ connection, login }) => (login ? `${connection} as ${login}` : connection));
  return [
    ...(rows.length > 0
      ? table([["NAME", "ROLE", "FORGE", "ADMITTED"], ...rows], dimHeading)
      : ["Nobody has been admitted yet."]),
    "",
    signIns.length > 0
      ? printable(`The service account is signed in to ${signIns.join(", ")}.`)
      : "The service account is not signed in anywhere. An admin runs purser service login HOST.",
  ];
}
