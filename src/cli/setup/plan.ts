import { rmSync } from "node:fs";
import { isOwnAgent } from "../../agents/hooks/places.ts";
import { type Piece, usesLauncher } from "./pieces.ts";
import { distinct, launcherPiece, piecesOf, TARGETS, type Target, targetsFound } from "./selection.ts";
import { type Bench, install, type Step, uninstall } from "./steps.ts";

const needsLauncher = ({ part }: Piece) => usesLauncher && (part === "hooks" || part === "mcp");

/** With `write` off, these only say what they would do. No names means every agent. */
export function setUp(named: Target[], bench: Bench, write: boolean): Step[] {
  const { places } = bench;
  const pieces = distinct((named.length > 0 ? named : targetsFound(places)).flatMap((each) => piecesOf(each, places)));
  const launcher = pieces.some(needsLauncher) ? [install(launcherPiece(places), bench, write)] : [];
  if (launcher.some(({ problem }) => problem)) return launcher;
  return [...launcher, ...pieces.map((piece) => install(piece, bench, write))];
}

/** What the user has since taken out stays out, and a skill that they have edited stays theirs. */
export function bringUpToDate(bench: Bench, write: boolean): Step[] {
  const present = bench.ledger.pieces.filter((piece) => install(piece, bench, false).action !== "add");
  return present.map((piece) => install(piece, bench, write));
}

export function takeDown(named: Target[], bench: Bench, write: boolean): Step[] {
  const { places, ledger } = bench;
  // The ledger also knows of folders that a variable such as CODEX_HOME named at the time.
  const all = distinct([...TARGETS.flatMap((target) => piecesOf(target, places)), ...ledger.pieces]);
  const isChosen = ({ owner }: Piece) => owner !== "purser" && (named.length === 0 || named.includes(owner));
  const steps = all.filter(isChosen).map((piece) => uninstall(piece, bench, write));
  const others = all.filter((piece) => !isChosen(piece) && isOwnAgent(piece.owner));
  const staying = [
    ...steps.filter(({ action }) => action === "skip"),
    ...others
      .map((piece) => uninstall(piece, bench, false))
      .filter(({ action }) => action === "remove" || action === "skip"),
  ];
  if (!staying.some(needsLauncher)) {
    if (write) rmSync(places.journals, { recursive: true, force: true });
    steps.push(uninstall(launcherPiece(places), bench, write));
  }
  return steps.filter(({ action }) => action !== "none");
}
