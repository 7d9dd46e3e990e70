import { join, resolve } from "node:path";

export const CHECKOUT = resolve(import.meta.dirname, "../../..");

/** The account that end-to-end tests run as. Only the namespace's own /etc/passwd knows it. */
export const TEST_USER = { name: "developer", uid: 61000, home: "/home/developer" };

/** The first three bytes of each /24 that the namespace's loopback interface owns. It has no other interface. */
export const NETWORKS = { public: "11.0.0", private: "10.200.0", "link-local": "169.254.200", loopback: "127.0.1" };

/** What one run prepares for all its files, under the folder that `stage.ts` makes. */
export function stagedPaths(stage = process.env.PURSER_TEST_STAGE) {
  if (!stage) throw new Error("This fixture needs the end-to-end namespace. Move the test to test/e2e.");
  return {
    /** The package, laid out as `npm install --global --prefix` would. */
    package: join(stage, "prefix/lib/node_modules/purser"),
    bin: join(stage, "prefix/bin"),
    /** Holds the build's errors, if it had any. */
    buildErrors: join(stage, "build-errors"),
    /** A copy of the checkout's files, without those that git ignores. */
    source: join(stage, "source"),
    /** The one folder that every file can write to, for what is slow to make and the same for all. */
    shared: join(stage, "shared"),
  };
}
