import { Outlet, useLocation, useMatches } from "@tanstack/react-router";
import { Menu, Search } from "lucide-react";
import { lazy, Suspense, useEffect, useRef, useState } from "react";
import { isPassing } from "../api/client.ts";
import { onServer, problemOf, useApi } from "../api/index.ts";
import { isSignedOut } from "../api/queries.ts";
import { sought } from "../api/seeking.ts";
import { ViewerContext } from "../api/viewer.ts";
import { Button, Command, Dialog, Link, Notice, Trouble } from "../ui/index.ts";
import { Toasts } from "../ui/toasts.tsx";
import { Palette } from "./palette.tsx";
import { ShortcutList, useShortcuts } from "./shortcuts.tsx";
import { type Overlay, Sidebar } from "./sidebar.tsx";

const ApprovalDialog = lazy(() => import("../pages/approval/dialog.tsx"));

export function Frame() {
  const viewer = useApi("get /viewer", {});
  const isOpen = useMatches().some(({ staticData }) => (staticData as { open?: true }).open);
  const signedOut = viewer.error && isSignedOut(viewer.error);
  if (viewer.data && !signedOut)
    return (
      <ViewerContext value={viewer.data}>
        <SignedIn />
      </ViewerContext>
    );
  // A server's visitor is on the way to its sign-in page.
  if (!viewer.isFetched || (signedOut && onServer)) return null;
  return (
    <main className={isOpen ? "alone" : "door"}>
      <p className="brand">Purser</p>
      {isOpen ? (
        <Outlet />
      ) : (
        <div className="card stack">
          <h1>{onServer ? "The dashboard did not load" : "Open this from your terminal"}</h1>
          {onServer ? (
            <Trouble error={viewer.error} retry={viewer.refetch} />
          ) : (
            <>
              <p className="quiet">
                Anybody on this machine can reach this address. This command gives a link that signs your browser in.
              </p>
              <Command>purser ui</Command>
            </>
          )}
        </div>
      )}
    </main>
  );
}

function SignedIn() {
  const [overlay, setOverlay] = useState<Overlay>();
  const close = () => setOverlay(undefined);
  const inbox = useApi("get /inbox", {}, { live: 4000 });
  const waiting = inbox.data ? inbox.data.approvals.length + inbox.data.questions.length : 0;
  const trouble = inbox.error && isPassing(inbox.error) && problemOf(inbox.error);
  const approval = sought.useValue();
  const main = useMainFocus();
  useShortcuts(setOverlay);
  return (
    <div className="frame">
      <aside className="skip" aria-label="Skip">
        <Button onClick={() => main.current?.focus()}>Skip to the page</Button>
      </aside>
      <header className="top-bar">
        <Button variant="quiet" icon={Menu} label="Menu" onClick={() => setOverlay("menu")} />
        <Link to="/" className="brand">
          Purser
          {waiting > 0 && <span className="count">{waiting}</span>}
        </Link>
        <Button variant="quiet" icon={Search} label="Go to" onClick={() => setOverlay("palette")} />
      </header>
      <Sidebar waiting={waiting} show={setOverlay} />
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, which the keyboard must be able to do */}
      <main ref={main} tabIndex={0}>
        {trouble && (
          <div className="offline" role="status">
            <Notice tone="warn" title={trouble.message}>
              What you see may be out of date. {onServer ? "Reconnecting…" : trouble.fix}
            </Notice>
          </div>
        )}
        <Outlet />
      </main>
      {overlay === "menu" && (
        <Dialog title="Menu" bare className="drawer" onClose={close}>
          <Sidebar waiting={waiting} show={setOverlay} />
        </Dialog>
      )}
      {overlay === "palette" && <Palette onClose={close} />}
      {overlay === "shortcuts" && <ShortcutList onClose={close} />}
      <Suspense>{approval && <ApprovalDialog {...approval} />}</Suspense>
      <Toasts />
    </div>
  );
}

/** As when a browser loads a page: it starts at its top, and the keyboard and a screen reader start there too. */
function useMainFocus() {
  const main = useRef<HTMLElement>(null);
  const { pathname } = useLocation();
  const shown = useRef(pathname);
  useEffect(() => {
    if (shown.current === pathname) return;
    shown.current = pathname;
    main.current?.scrollTo(0, 0);
    if (!document.activeElement?.closest(".tabs")) main.current?.focus({ preventScroll: true });
  }, [pathname]);
  return main;
}
