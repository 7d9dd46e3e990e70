import { Monitor, Moon, Sun } from "lucide-react";
import { createSignal } from "../ui/signal.ts";

export const THEMES = [
  { id: "system", icon: Monitor },
  { id: "light", icon: Sun },
  { id: "dark", icon: Moon },
] as const;

type Theme = (typeof THEMES)[number];

export const theme = createSignal<Theme>(
  THEMES.find(({ id }) => id === document.documentElement.dataset.theme) ?? THEMES[0],
);

export function chooseTheme(chosen: Theme): void {
  localStorage.setItem("purser-theme", chosen.id);
  document.documentElement.dataset.theme = chosen.id;
  theme.set(chosen);
}
