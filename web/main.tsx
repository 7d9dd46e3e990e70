import "./styles/index.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { RouterProvider } from "@tanstack/react-router";
import { createRoot } from "react-dom/client";
import { enterByLink } from "./api/own-key.ts";
import { queries } from "./api/queries.ts";
import { createPageRouter } from "./frame/router.tsx";

await enterByLink();
// A new link that is opened in a tab which is already here changes only the fragment.
addEventListener("hashchange", () => void enterByLink().then(() => queries.invalidateQueries()));

createRoot(document.getElementById("root") as HTMLElement).render(
  <QueryClientProvider client={queries}>
    <RouterProvider router={createPageRouter()} />
  </QueryClientProvider>,
);
