import { expect, test } from "vitest";
import { notifierFor } from "./desktop.ts";

const HOSTILE = '-u <a href="x">&\\074" & (do shell script "x")\n';

test("notify-send is given no option, markup or escape from the text", () => {
  const [, args] = notifierFor("linux", HOSTILE);
  expect(args.slice(args.indexOf("--") + 2)).toEqual([
    '-u &lt;a href="x"&gt;&amp;\\\\074" &amp; (do shell script "x")\ufffd',
  ]);
});

test("osascript is given the text as an argument, and not in its script", () => {
  const [program, args] = notifierFor("darwin", HOSTILE);
  expect([program, args.at(-1)]).toEqual(["osascript", HOSTILE.replace("\n", "\ufffd")]);
  expect(args.slice(0, -1)).toEqual(notifierFor("darwin", "other")[1].slice(0, -1));
});
