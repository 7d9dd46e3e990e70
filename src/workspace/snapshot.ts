import { join, relative } from "node:path";
import { isWithin } from "../platform/paths.ts";
import { mapFew } from "./files.ts";
import type { Repository, State } from "./layout.ts";
import { parseRefs, REF_FORMAT } from "./listing.ts";
import { type Reader, unreadable } from "./reader.ts";
import { FIND_REPOSITORIES } from "./stray.ts";

export interface Reading {
  repository: Repository;
  state: State;
  /** Repositories and worktrees that the session made inside this one, relative to it. */
  newcomers: string[];
}

export const REFRESH_INDEX = ["update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh"];

/**
 * Prints every `.git` below, an empty record, and then the state. The first argument is the folder that the session
 * started in: if that is ignored, what the session made there is work all the same. The others are new repositories.
 * Git would record only their commit, so each gets a placeholder entry, which makes git look at its files.
 */
const SNAPSHOT = `started_in=$1; shift
find . ${FIND_REPOSITORIES}
printf '\\0'
git for-each-ref --format='${REF_FORMAT}'
echo "branch $(git symbolic-ref --quiet HEAD)"
echo "commit $(git rev-parse --quiet --verify HEAD)"
[ ! -e "$GIT_DIR/logs/refs/stash" ] && [ ! -d "$GIT_DIR/reftable" ] || git stash list --format='stash %H %gs'
[ ! -s "$GIT_DIR/FETCH_HEAD" ] || sed -n "s/^\\([0-9a-f]*\\)\\t.*\\ttag '.*/fetched \\1/p" "$GIT_DIR/FETCH_HEAD"
export GIT_INDEX_FILE=/tmp/index
[ ! -e "$GIT_DIR/index" ] || cp -p "$GIT_DIR/index" /tmp/index
# Without this, a file that was only touched is stored again: git cannot mark its object as fresh in a read-only pack.
git ${REFRESH_INDEX.join(" ")} >/dev/null 2>&1 || :
echo "index $(git write-tree --missing-ok 2>/dev/null)"
for folder do
  shift
  [ "$folder" != . ] && [ -z "$(git ls-files -- ":(literal)$folder")" ] || continue
  ! git check-ignore --quiet "./$folder" 2>/dev/null || continue
  if [ -f "$folder/.git" ]; then set -- "$@" ":(exclude,literal)$folder"; continue; fi
  git update-index --add --cacheinfo 100644 "$(git hash-object -w /dev/null)" "$folder/.purser-placeholder" || :
done
if ! git add --all --sparse -- . "$@" 2>/tmp/errors; then echo "failed $(tail -n 1 /tmp/errors)"; exit; fi
if [ -n "$started_in" ] && [ -d "$started_in" ] && git check-ignore --quiet "./$started_in" 2>/dev/null; then
  git add --all --sparse --force -- ":(literal)$started_in"
fi
echo "tree $(git write-tree --missing-ok)"`;

async function readRepository(reader: Reader, repository: Repository): Promise<Reading> {
  const { path, plain } = repository;
  const innermost = (inner: string) =>
    reader.repositories.findLast((known) => known.path === "" || isWithin(known.path, inner));
  const { subfolder } = reader.source;
  const startedIn = innermost(subfolder) === repository ? relative(`/${path}`, `/${subfolder}`) : "";
  const run = async (newcomers: string[]) =>
    (await reader.script(repository, SNAPSHOT, [startedIn, ...newcomers])).toString().split("\0");

  let records = await run([]);
  const newcomers = records
    .slice(0, -2)
    .map((gitDir) => join(gitDir, ".."))
    .filter((folder) => (folder === "." ? plain : innermost(join(path, folder)) === repository));
  if (newcomers.length > 0) records = await run(newcomers.toSorted());
  return { repository, newcomers, state: parseState(records.at(-1) ?? "", repository) };
}

function parseState(text: string, { plain, origin }: Repository): State {
  const id = (name: string) => new RegExp(`^${name} ([0-9a-f]{40,64})$`, "m").exec(text)?.[1];
  const tree = id("tree");
  if (!tree) throw unreadable(/^failed (.*)/m.exec(text)?.[1] ?? "git could not record its files");
  if (plain) return { tree, refs: {}, stashes: [] };
  const fetchedTags = new Set(Array.from(text.matchAll(/^fetched (.*)$/gm), (match) => match[1]));
  const refs = Object.entries(parseRefs(text).refs).filter(
    ([name, target]) => !(name.startsWith("refs/tags/") && fetchedTags.has(target) && !origin.refs[name]),
  );
  return {
    branch: /^branch (refs\/heads\/.+)$/m.exec(text)?.[1],
    commit: id("commit"),
    index: id("index"),
    tree,
    refs: Object.fromEntries(refs),
    stashes: Array.from(text.matchAll(/^stash ([0-9a-f]{40,64}) (.*)/gm), ([, commit = "", subject = ""]) => ({
      commit,
      subject,
    })),
  };
}

/** The present state of every repository. An inner one that the session removed or broke is named in `lost`. */
export async function readWorkspace(reader: Reader): Promise<{ readings: Reading[]; lost: string[] }> {
  const lost: string[] = [];
  const readings = await mapFew(reader.repositories, (repository) =>
    readRepository(reader, repository).catch((error) => {
      if (repository.path === "") throw error;
      lost.push(repository.path);
    }),
  );
  return { readings: readings.filter((reading) => reading !== undefined), lost };
}
