// What the server must know of this browser to draw a page: its time zone and its theme.

import { on } from "./on.js";

const YEAR = 365 * 24 * 3600;
const root = document.documentElement;

function remember(name, value) {
  document.cookie = `coop_${name}=${value}; path=/; max-age=${YEAR}; samesite=lax`;
}

const rememberZone = () => remember("zone", Intl.DateTimeFormat().resolvedOptions().timeZone);
rememberZone();
addEventListener("focus", rememberZone);

// Switching back to what the system shows follows the system again.
on("click", "[data-switches-theme]", () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const wanted = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  root.dataset.theme = wanted === system ? "" : wanted;
  remember("theme", root.dataset.theme);
});
