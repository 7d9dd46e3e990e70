import { useLocation } from "@tanstack/react-router";
import { Keyboard, LogOut, Search } from "lucide-react";
import { Fragment } from "react";
import { onServer, useViewer } from "../api/index.ts";
import { Avatar, Button, capitalised, Link } from "../ui/index.ts";
import { usePlaces } from "./places.ts";
import { Keys, MODIFIER } from "./shortcuts.tsx";
import { chooseTheme, THEMES, theme } from "./themes.ts";

export type Overlay = "menu" | "palette" | "shortcuts" | undefined;

export function Sidebar({ waiting, show }: { waiting: number; show(overlay: Overlay): void }) {
  const places = usePlaces().filter(({ inSidebar }) => inSidebar);
  const { pathname } = useLocation();
  const section = (path: string) => path.split("/")[1]?.replace(/^approve$/, "");
  const current =
    places.findLast(({ to }) => `${pathname}/`.startsWith(`${to}/`)) ??
    places.find(({ to }) => section(to) === section(pathname));
  return (
    <aside className="sidebar" aria-label="Sidebar">
      <Link to="/" className="brand" onClick={() => show(undefined)}>
        Purser
      </Link>
      <button type="button" className="nav-item jump" onClick={() => show("palette")}>
        <Search />
        Go to…
        <Keys keys={[MODIFIER, "K"]} />
      </button>
      <nav aria-label="Pages">
        {places.map((place, at) => (
          <Fragment key={place.to}>
            {place.group !== places[at - 1]?.group && <p className="nav-group">{place.group}</p>}
            <Link
              to={place.to}
              className="nav-item"
              aria-current={place === current ? "page" : undefined}
              onClick={() => show(undefined)}
            >
              <place.icon />
              {place.label}
              {place.to === "/" && waiting > 0 && <span className="count">{waiting}</span>}
            </Link>
          </Fragment>
        ))}
      </nav>
      <button type="button" className="nav-item minor" onClick={() => show("shortcuts")}>
        <Keyboard />
        Shortcuts
        <Keys keys={["?"]} />
      </button>
      <Account />
    </aside>
  );
}

function Account() {
  const { login, role } = useViewer();
  const now = theme.useValue();
  const next = THEMES[THEMES.indexOf(now) + 1] ?? THEMES[0];
  return (
    <div className="account">
      <Avatar name={login} />
      <span className="truncate">
        {login}
        <span className="hint">{role ? capitalised(role) : "This machine"}</span>
      </span>
      <Button
        variant="quiet"
        small
        icon={now.icon}
        label={`Theme: ${now.id}. Switch to ${next.id}`}
        onClick={() => chooseTheme(next)}
      />
      {onServer && (
        <form method="post" action="/sign-out" className="row">
          <Button type="submit" variant="quiet" small icon={LogOut} label="Sign out" />
        </form>
      )}
    </div>
  );
}
