import { createReadStream, createWriteStream, existsSync, mkdirSync } from "node:fs";
import { readdir, rename } from "node:fs/promises";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { Turns } from "../../platform/turns.ts";
import { ifPresent } from "../../workspace/files.ts";
import { fetchesOf, getCommits } from "./commits.ts";
import { runFolders, type Scene, type Shelf } from "./scene.ts";

// With several servers, any of them may take a run's next step. So what only the run's repository holds is shelved in the
// store. What came from the forge is not, since it can be fetched again and may be large.

const PART_BYTES = 1024 * 1024;

/** The files of a git folder that are never rewritten, in the order in which git can bear to see them appear. */
const KINDS = [
  /^(config|HEAD|shallow)$/,
  /^objects\/[0-9a-f]{2}\/[0-9a-f]+$/,
  /^objects\/pack\/pack-[0-9a-f]+\.pack$/,
  /^objects\/pack\/pack-[0-9a-f]+\.idx$/,
  /^refs\/(\w[\w-]*\/)*\w[\w-]*$/,
];

const inOrder = (paths: string[]) => KINDS.flatMap((kind) => paths.filter((path) => kind.test(path)));

/** Steps of one run go on side by side. */
const turns = new Turns();

function shelve(scene: Scene): Promise<void> {
  const { id, home = id, tools } = scene;
  const { gitDir } = runFolders(scene);
  return turns.take(gitDir, async () => {
    const entries = (await ifPresent(readdir(gitDir, { recursive: true, withFileTypes: true }))) ?? [];
    const paths = entries.filter((each) => each.isFile()).map((each) => join(each.parentPath, each.name));
    const here = new Set(paths.map((path) => path.slice(gitDir.length + 1)));
    const wasFetched = (path: string) => path.startsWith("objects/pack/") && here.has(path.replace(/\.\w+$/, ".keep"));
    const shelved = new Set(here.size > 0 ? await tools.files.paths(home) : []);
    for (const path of inOrder([...here].filter((each) => !shelved.has(each) && !wasFetched(each))))
      await tools.files.put(home, path, createReadStream(join(gitDir, path), { highWaterMark: PART_BYTES }));
  });
}

function unshelve(scene: Scene): Promise<void> {
  const { id, home = id, tools } = scene;
  const { gitDir } = runFolders(scene);
  const isMissing = (path: string) => !existsSync(join(gitDir, path));

  async function bring(path: string): Promise<void> {
    const draft = join(gitDir, "unshelving");
    mkdirSync(dirname(join(gitDir, path)), { recursive: true });
    await pipeline(tools.files.get(home, path), createWriteStream(draft));
    await rename(draft, join(gitDir, path));
  }

  return turns.take(gitDir, async () => {
    const missing = inOrder(await tools.files.paths(home)).filter(isMissing);
    if (missing.length === 0) return;
    for (const folder of ["objects/pack", "refs"]) mkdirSync(join(gitDir, folder), { recursive: true });
    const { refs = [], others = [] } = Object.groupBy(missing, (path) =>
      path.startsWith("refs/") ? "refs" : "others",
    );
    for (const path of others) await bring(path);
    // The run's own agents may hold all the room there is, and be waiting for this step.
    const needed = { ...scene, awaited: true };
    // In their order, since a commit that the run made and then pushed counts as fetched once its parents are there.
    for (const { repository, commits, identity } of await fetchesOf(scene).read())
      if (commits.some((commit) => isMissing(`refs/known/${commit}`)))
        await getCommits(needed, repository, commits, identity);
    for (const path of refs.filter(isMissing)) await bring(path);
  });
}

export const shelf: Shelf = { shelve, unshelve };
