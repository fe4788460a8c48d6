// The one source of colours: the component library, the style sheets and the charts all read it.

import { useSyncExternalStore } from "react";
import { stored } from "../lib/stored";

const LIGHT = {
  page: "#f5f7f7",
  surface: "#ffffff",
  raised: "#ffffff",
  sunken: "#eef2f2",
  line: "#e2e8e8",
  edge: "#c9d3d3",
  text: "#15211f",
  muted: "#566563",
  brand: "#0a7367",
  onBrand: "#ffffff",
  good: "#14733f",
  warn: "#8f5600",
  /** `warn` is dark enough for text, and looks muddy as a fill. */
  amber: "#e39b17",
  bad: "#bb2a2a",
  info: "#255bbf",
  chart: "#0d9384",
};

const DARK: typeof LIGHT = {
  page: "#0d1313",
  surface: "#151d1d",
  raised: "#1c2626",
  sunken: "#212c2c",
  line: "#253131",
  edge: "#3a4949",
  text: "#e5edec",
  muted: "#9aaba9",
  brand: "#45d0bd",
  onBrand: "#06211d",
  good: "#5fd18d",
  warn: "#efb658",
  amber: "#efb658",
  bad: "#ff8f88",
  info: "#8fb4ff",
  chart: "#35c2af",
};

const choice = stored(localStorage, "simpoll.theme");
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

function followSystem(notify: () => void) {
  systemIsDark.addEventListener("change", notify);
  return () => systemIsDark.removeEventListener("change", notify);
}

/** The theme follows the system's until it is switched. */
export function usePalette() {
  const system = useSyncExternalStore(followSystem, () => (systemIsDark.matches ? "dark" : "light"));
  const isDark = (choice.useValue() ?? system) === "dark";
  const other = isDark ? "light" : "dark";
  return { isDark, palette: isDark ? DARK : LIGHT, switchTheme: () => choice.set(other === system ? null : other) };
}
