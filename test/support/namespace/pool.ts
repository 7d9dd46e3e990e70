import { execFileSync, fork } from "node:child_process";
import { once } from "node:events";
import {
  chmodSync,
  chownSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import type { PoolOptions, PoolRunnerInitializer, PoolWorker } from "vitest/node";
import { findOnPath, PEER_CACHE, PEER_PATH, SYSTEM_PATH } from "../peers.ts";
import { CHECKOUT, NETWORKS, stagedPaths, TEST_USER } from "./layout.ts";

const { name, uid, home } = TEST_USER;
const isRoot = process.getuid?.() === 0;

const REPLACED_FOLDERS = ["/home", "/tmp"];
const PRIVATE_ETC = {
  hosts: "127.0.0.1 localhost\n::1 localhost\n",
  "resolv.conf": "nameserver 127.0.0.1\n",
  "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\n",
  passwd: `root:x:0:0::/root:/bin/sh\n${name}:x:${uid}:${uid}::${home}:/bin/bash\nnobody:x:65534:65534::/:/bin/false\n`,
  group: `root:x:0:\n${name}:x:${uid}:\nnogroup:x:65534:\n`,
};

/** Starts each test file's worker as an unprivileged user, in network, mount and process namespaces of its own. */
export const namespacePool: PoolRunnerInitializer = { name: "namespace", createPoolWorker };

function createPoolWorker(options: PoolOptions): PoolWorker {
  const { stage } = options.project.getProvidedContext();
  // Benchmarks run as users do: on the disk, and with Purser left to find its own compile cache.
  const isBenchmark = options.project.name !== "e2e";
  const folder = makePrivateFiles();
  const npm = findOnPath("npm");
  const toolFolders = [dirname(process.execPath), ...(npm ? [dirname(npm)] : [])];
  const checkoutEntries = readdirSync(CHECKOUT).map((entry) => join(CHECKOUT, entry));
  const shots = process.env.PURSER_TEST_SHOTS ? [shotsFolder(process.env.PURSER_TEST_SHOTS)] : [];
  const needed = [stage, PEER_CACHE, ...shots, ...toolFolders.map(dirname), ...checkoutEntries];

  const child = fork(join(options.distPath, "workers/forks.js"), {
    execPath: "setpriv",
    execArgv: [
      ...["--pdeathsig=KILL", "unshare", ...(isRoot ? [] : ["--map-root-user"])],
      ...["--net", "--mount", "--pid", "--mount-proc", "--kill-child"],
      ...["bash", join(import.meta.dirname, "enter.sh"), folder, String(uid)],
      ...(isBenchmark ? [] : ["--in-memory"]),
      ...Object.values(NETWORKS).flatMap((network) => ["--address", `${network}.254/24`]),
      ...visibilityArgs(needed),
      ...["--", process.execPath, ...options.execArgv],
    ],
    env: {
      ...Object.fromEntries(Object.entries(options.env).filter(([key]) => /^(VITEST|CI$|(NO|FORCE)_COLOR$)/.test(key))),
      PATH: [...new Set([stagedPaths(stage).bin, ...PEER_PATH, ...toolFolders, ...SYSTEM_PATH])].join(":"),
      HOME: home,
      NODE_COMPILE_CACHE: isBenchmark ? undefined : join(stagedPaths(stage).shared, "compile-cache"),
      PURSER_TEST_STAGE: stage,
      PURSER_TEST_PEERS: PEER_CACHE,
      PURSER_TEST_SHOTS: shots[0],
    },
    stdio: ["ignore", "inherit", "inherit", "ipc"],
    serialization: "advanced",
  });
  const exited = once(child, "exit");

  return {
    name: "namespace",
    on: (event, listener) => child.on(event, listener),
    off: (event, listener) => child.off(event, listener),
    send: (message) => child.send(message),
    deserialize: (message) => message,
    start: async () => {},
    async stop() {
      child.kill("SIGKILL");
      await exited;
      execFileSync("chmod", ["-Rf", "u+rwX", folder]);
      rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}

/** Where the dashboard's tests leave their pictures. */
function shotsFolder(folder: string): string {
  if (mkdirSync(folder, { recursive: true }) && isRoot) chownSync(folder, uid, uid);
  return realpathSync(folder);
}

/** The namespace's /home and /tmp, and the files that replace their namesakes in /etc. */
function makePrivateFiles(): string {
  const folder = mkdtempSync("/tmp/purser-test-");
  mkdirSync(join(folder, "etc"));
  for (const [file, text] of Object.entries(PRIVATE_ETC)) writeFileSync(join(folder, "etc", file), text);
  mkdirSync(join(folder, home), { recursive: true });
  mkdirSync(join(folder, "tmp"));
  chmodSync(join(folder, "tmp"), 0o1777);
  if (isRoot) execFileSync("chown", ["-R", `${uid}:${uid}`, join(folder, "etc"), join(folder, "home")]);
  return folder;
}

/** Hides the real home folder, and any folder that would keep the test user from a needed path; keeps those paths. */
function visibilityArgs(needed: string[]): string[] {
  const paths = [...new Set(needed)].filter((path) => statSync(path, { throwIfNoEntry: false }));
  const closed = paths.flatMap(ancestors).filter((folder) => (statSync(folder).mode & 0o005) !== 0o005);
  const hidden = outermost(
    [...REPLACED_FOLDERS, realpathSync(homedir()), ...closed].filter((folder) => folder !== "/"),
  );
  const kept = outermost(paths.filter((path) => ancestors(path).some((folder) => hidden.includes(folder))));
  return [
    ...kept.flatMap((path) => ["--keep", path]),
    ...hidden.filter((folder) => !REPLACED_FOLDERS.includes(folder)).flatMap((folder) => ["--cover", folder]),
  ];
}

function ancestors(path: string): string[] {
  return path === "/" ? [] : [dirname(path), ...ancestors(dirname(path))];
}

function outermost(paths: string[]): string[] {
  return [...new Set(paths)].filter((path) => !ancestors(path).some((folder) => paths.includes(folder)));
}
