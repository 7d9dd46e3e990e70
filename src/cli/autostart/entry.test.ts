import { XMLParser } from "fast-xml-parser";
import { expect, test } from "vitest";
import { entryFor } from "./entry.ts";

const AWKWARD = '/a b/50%h/<x>&"$y"\\';
const launch = { words: ["/bin/node", `${AWKWARD}/purser.cjs`], variables: { PURSER_HOME: AWKWARD } };

test("launchd's file keeps every path as it is", () => {
  const { file, text } = entryFor("darwin", {}, "/Users/developer");
  const { dict } = new XMLParser({ htmlEntities: true }).parse(text(launch)).plist;
  expect(file).toBe("/Users/developer/Library/LaunchAgents/purser.daemon.plist");
  expect(dict.array.string).toEqual([...launch.words, "daemon", "start", "--foreground"]);
  expect(dict.dict[0]).toEqual({ key: "PURSER_HOME", string: AWKWARD });
});

test("a batch file expands nothing in a path", () => {
  const text = entryFor("win32", {}).text({ words: ["C:\\50%PATH% & co\\node.exe"], variables: { PATH: '"C:\\a&b"' } });
  expect(text).toContain('@set "PATH=C:\\a&b"\r\n@"C:\\50%%PATH%% & co\\node.exe" daemon start\r\n');
});

test.each(["linux", "darwin", "win32"])("on %s, a line break cannot add a line", (platform) => {
  const variables = { PATH: "/bin\nExecStartPre=/bin/false" };
  expect(() => entryFor(platform, {}).text({ ...launch, variables })).toThrow("control character");
});
