import { readdirSync } from "node:fs";
import { RUN_FOLDER } from "./backend.ts";

export interface SandboxUser {
  name: string;
  uid: number;
  gid: number;
  home: string;
  shell: string;
}

export const HOST_NAME = "purser";

/** The host's own settings that programs need and that hold no secret. Nothing else of its /etc is there. */
const SHARED_SETTINGS =
  /^(localtime|os-release|debian_version|services|protocols|mime\.types|inputrc|terminfo|fonts|vim|nanorc|perl|python3[\d.]*|java|java-[\w.-]+|php|R|crypto-policies|manpath\.config)$/;

const SHARED_PATHS = ["/etc/ssl/openssl.cnf", "/etc/maven/m2.conf", "/etc/maven/logging", "/sys/devices/system/cpu"];

/** Where each family of distributions keeps its bundle of certificate authorities. */
const BUNDLE_PATHS = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/ssl/cert.pem",
  "/etc/ssl/ca-bundle.pem",
  "/etc/pki/tls/certs/ca-bundle.crt",
];

export const BUNDLE_FILE = "ca-bundle.pem";

/** Files of the run folder that /etc points to, but that the session layer writes, since they follow the grant. */
export const GIT_CONFIG_FILE = "gitconfig";

export function etcFiles(user: SandboxUser, nameServer: string): Record<string, string> {
  return {
    passwd: `${user.name}:x:${user.uid}:${user.gid}::${user.home}:${user.shell}\nnobody:x:65534:65534::/:/bin/false\n`,
    group: `${user.name}:x:${user.gid}:\nnogroup:x:65534:\n`,
    hosts: `127.0.0.1 localhost ${HOST_NAME}\n::1 localhost\n`,
    "resolv.conf": `nameserver ${nameServer}\n`,
    // Without a prompt that says so, a session's shell looks like any other. One's own ~/.bashrc has the last word.
    "bash.bashrc": String.raw`PS1='\[\e[1m\][purser]\[\e[0m\] \W\$ '`,
    "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n",
  };
}

export function etcArgs(generated: string[]): string[] {
  const shared = readdirSync("/etc").filter((name) => SHARED_SETTINGS.test(name));
  return [
    ...[...shared.map((name) => `/etc/${name}`), ...SHARED_PATHS].flatMap((path) => ["--ro-bind-try", path, path]),
    ...[...generated, GIT_CONFIG_FILE].flatMap((name) => ["--symlink", `${RUN_FOLDER}/${name}`, `/etc/${name}`]),
    ...BUNDLE_PATHS.flatMap((path) => ["--symlink", `${RUN_FOLDER}/${BUNDLE_FILE}`, path]),
    ...["--symlink", "/proc/self/mounts", "/etc/mtab"],
  ];
}
