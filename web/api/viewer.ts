import { createContext, use } from "react";
import type { Output } from "./client.ts";

export type Viewer = Output<"get /viewer">;

export const ViewerContext = createContext<Viewer | undefined>(undefined);

/** Who is looking. Every page but an open one is drawn only once that is known. */
export function useViewer(): Viewer {
  const viewer = use(ViewerContext);
  if (!viewer) throw new Error("Nobody is signed in.");
  return viewer;
}
