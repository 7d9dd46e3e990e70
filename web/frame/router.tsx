import { createRootRoute, createRoute, createRouter, lazyRouteComponent } from "@tanstack/react-router";
import { Compass } from "lucide-react";
import { PAGES } from "../pages.ts";
import { Empty, LinkButton, Loading, Page, Trouble } from "../ui/index.ts";
import { Frame } from "./frame.tsx";

function NotFound() {
  return (
    <Page title="Not found" width="narrow">
      <Empty
        icon={Compass}
        title="There is nothing at this address"
        action={<LinkButton to="/">Go to the inbox</LinkButton>}
      >
        Check that the whole link was copied.
      </Empty>
    </Page>
  );
}

export function createPageRouter() {
  const root = createRootRoute({ component: Frame });
  const routes = PAGES.map(({ path, load, open }) =>
    createRoute({ getParentRoute: () => root, path, component: lazyRouteComponent(load), staticData: { open } }),
  );
  return createRouter({
    routeTree: root.addChildren(routes),
    defaultNotFoundComponent: NotFound,
    defaultPendingComponent: () => (
      <div className="page">
        <Loading />
      </div>
    ),
    defaultErrorComponent: ({ error }) => (
      <Page title="This page failed" width="narrow">
        <Trouble error={error} retry={() => location.reload()} />
      </Page>
    ),
    defaultPendingMinMs: 0,
    // Every value is text, as it was typed. By default, a search for 42 would come back as a number.
    parseSearch: (query) => Object.fromEntries(new URLSearchParams(query)),
    stringifySearch(values) {
      const given = Object.entries(values).filter(([, value]) => value !== undefined);
      return given.length > 0 ? `?${new URLSearchParams(given)}` : "";
    },
  });
}
