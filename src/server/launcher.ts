import { readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { createRequire, getCompileCacheDir } from "node:module";
import { basename, join } from "node:path";
import { Script } from "node:vm";
import { crc32 } from "node:zlib";
import { collectBuffersEarly, forgetHeapArgument } from "./heap.ts";

/*
 * Built as `daemon.js` and `node-process.js`, each of which runs the bundle of its name. Node's own compile cache is
 * taken before a module runs, so it lacks every function. This one is taken once the program has started.
 */

/** A program's bundle is one function, whose promise is kept once the program has started. */
type Program = (require: NodeJS.Require, url: string, folder: string) => Promise<void>;

const CHECKSUM_BYTES = 4;

forgetHeapArgument();
const filename = import.meta.filename.replace(/\.js$/, ".bundle.js");
const build = readFileSync(join(import.meta.dirname, "build-id"));
const cacheFolder = getCompileCacheDir();
const cacheFile = cacheFolder && join(cacheFolder, `${basename(filename)}.warm`);

/** V8 tells sources apart only by their length, and would run damaged code. */
const checksumOf = (code: Buffer) => crc32(code, crc32(build));

function readCache(file: string): Buffer | undefined {
  try {
    const stored = readFileSync(file);
    const code = stored.subarray(CHECKSUM_BYTES);
    return stored.readUInt32BE() === checksumOf(code) ? code : undefined;
  } catch {
    return undefined;
  }
}

function writeCache(file: string, code: Buffer): void {
  const checksum = Buffer.alloc(CHECKSUM_BYTES);
  checksum.writeUInt32BE(checksumOf(code));
  const partial = `${file}.${process.pid}`;
  try {
    writeFileSync(partial, Buffer.concat([checksum, code]), { mode: 0o600 });
    renameSync(partial, file);
  } catch {
    // With no room for it, the next start is only slower.
    rmSync(partial, { force: true });
  }
}

const cachedData = cacheFile ? readCache(cacheFile) : undefined;
const script = new Script(readFileSync(filename, "latin1"), { filename, cachedData });
const program: Program = script.runInThisContext();
await program(createRequire(import.meta.url), import.meta.url, import.meta.dirname);
if (cacheFile && script.cachedDataRejected !== false) writeCache(cacheFile, script.createCachedData());
collectBuffersEarly();
