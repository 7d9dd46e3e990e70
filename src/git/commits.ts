/** Those of `ids` that are commits in the repository on which `run` runs git. */
export async function commitsAmong(
  ids: string[],
  run: (args: string[], input: string) => Promise<Buffer>,
): Promise<string[]> {
  if (ids.length === 0) return [];
  // Unlike cat-file, this neither stops at nor tries to fetch what a partial clone lacks.
  const args = ["rev-list", "--no-walk", "--ignore-missing", "--missing=allow-any", "--stdin"];
  const found = new Set((await run(args, ids.map((id) => `${id}\n`).join(""))).toString().split("\n"));
  return ids.filter((id) => found.has(id));
}
