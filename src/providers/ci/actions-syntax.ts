import { posix } from "node:path";
import type { Document } from "yaml";
import { followIncludes, type ReadFiles, stringsOf } from "./includes.ts";

const HERE = /^[.$]\//;

/** A repository may be checked out into a folder, with which the names of its own actions then start. */
function usesIn(document: Document): string[] {
  const checkouts = new Set(stringsOf(document, "path").map((path) => posix.join("/", path, "/")));
  return stringsOf(document, "uses").flatMap((name) => {
    if (!HERE.test(name)) return name;
    const folder = posix.join("/", name.slice(2), "/");
    const ends = [...folder.slice(0, 256).matchAll(/\//g)].map(({ index }) => index + 1);
    return ends.flatMap((end) => (end === 1 || checkouts.has(folder.slice(0, end)) ? `./${folder.slice(end)}` : []));
  });
}

/** The local actions and reusable workflows that the workflows in `folders` use, by a path or by the repository's name. */
export function usedBy(folders: string[], repository: string, read: ReadFiles) {
  function place(name: string): string[] {
    const [named = ""] = name.replace(/^https?:\/\/[^/]+\//, "").split("@", 1);
    const isOwn = `${named.toLowerCase()}/`.startsWith(`${repository}/`);
    if (!isOwn && !HERE.test(name)) return [];
    const path = posix.join("/", isOwn ? named.slice(repository.length) : name.slice(2)).replace(/^\/|\/$/g, "");
    return /\.ya?ml$/.test(path) ? [path] : ["action.yml", "action.yaml"].map((file) => posix.join(path, file));
  }
  const mayInclude = (text: string) => /[.$]\//.test(text) || text.toLowerCase().includes(repository);
  const roots = folders.map((folder) => `${folder}/**`);
  return followIncludes({ id: "actions", mayInclude, namesIn: usesIn, place }, roots, read);
}
