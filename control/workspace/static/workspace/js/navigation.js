// Going between the workspace's pages without a reload, so that the socket stays open.

import { bringBack, setAside } from "./drafts.js";
import { morph } from "./morph.js";
import { on } from "./on.js";
import { entitle, isWorkspace, load, refresh } from "./page.js";

let newest = 0;

export async function visit(url) {
  if (!isWorkspace()) return location.assign(url);
  const left = { ...history.state, scrollY, focus: document.activeElement.id };
  await show(url, () => {
    history.replaceState(left, "");
    history.pushState({ cameFromWorkspace: true }, "", url);
  });
}

async function show(url, enter, place = {}) {
  const turn = ++newest;
  const fresh = await load(url);
  if (turn !== newest) return;
  if (!fresh && !document.getElementById("offline").hidden) return;
  const main = fresh?.querySelector("main[data-live]");
  if (!main) return location.assign(url);
  enter();
  setAside(document.getElementById("main"));
  document.getElementById("main").replaceWith(main);
  bringBack();
  htmx.process(main);
  morph(document.getElementById("nav"), fresh.getElementById("nav"));
  entitle(fresh.title);
  (document.getElementById(place.focus) ?? main).focus({ preventScroll: true });
  scrollTo(0, place.scrollY ?? 0);
  refresh(); // an event may have been announced while this page was on its way
}

on("click", "a[href^='/']:not([data-leaves])", (link, event) => {
  if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey || link.target) return;
  if (!isWorkspace()) return;
  event.preventDefault();
  visit(link.href);
});

// Back to the list that it was opened from, with its filters and its place.
on("click", "[data-goes-back]", () => (history.state?.cameFromWorkspace ? history.back() : visit("/todos")));

addEventListener("popstate", ({ state }) => {
  if (state && isWorkspace()) show(location.href, () => {}, state);
});
