// Keeping the page as the server would draw it now.

import { anyDraft } from "./drafts.js";
import { morph } from "./morph.js";

const PATIENCE_MS = 15_000;
let running = null;
let waiting = null;

/** The document at `url`, or null if the server gave none. */
export async function load(url) {
  try {
    const response = await fetch(url, {
      headers: { "HX-Request": "true" },
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    if (response.status === 401 && !anyDraft()) location.reload();
    sayWhy(response.status === 401 ? "signed-out" : "away");
    return response.ok ? new DOMParser().parseFromString(await response.text(), "text/html") : null;
  } catch {
    sayWhy("away");
    return null;
  }
}

/** What the banner gives as the reason, whenever the page is not live. */
function sayWhy(cause) {
  for (const words of document.querySelectorAll("#offline [data-cause]")) words.hidden = words.dataset.cause !== cause;
}

/** Resolves to whether it worked, once the page is no older than this call. One runs at a time. */
export function refresh() {
  if (!running) return (running = redraw().finally(() => (running = null)));
  return (waiting ??= running.then(() => {
    waiting = null;
    return refresh();
  }));
}

export const isWorkspace = () => document.querySelector("main[data-live]") !== null;

async function redraw() {
  const here = location.href;
  const fresh = await load(isWorkspace() ? here : `/navigation?path=${location.pathname}`);
  if (!fresh || here !== location.href) return false;
  for (const region of document.querySelectorAll("[data-live]")) {
    morph(region, fresh.getElementById(region.id));
  }
  entitle(isWorkspace() ? fresh.title : document.title);
  document.dispatchEvent(new Event("redrawn"));
  return true;
}

export function entitle(title) {
  const count = Number.parseInt(document.getElementById("nav").dataset.count);
  const prefix = count ? `(${document.getElementById("nav").dataset.count}) ` : "";
  document.title = prefix + title.replace(/^\(\d+\+?\) /, "");
}
