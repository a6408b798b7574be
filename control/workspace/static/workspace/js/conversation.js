// A worker's newest steps come from its host, so the page never waits for them.

import { morph } from "./morph.js";
import { load } from "./page.js";

const asking = new WeakMap(); // for each place, whether to ask again after the answer

async function fill(place) {
  if (asking.has(place)) return asking.set(place, true);
  asking.set(place, false);
  const fresh = (await load(place.dataset.fetches))?.body.firstElementChild;
  if (fresh && place.isConnected) morph(place.firstElementChild, fresh);
  const again = asking.get(place);
  asking.delete(place);
  if (again && place.isConnected) fill(place);
}

document.addEventListener("redrawn", () => document.querySelectorAll("[data-fetches]").forEach(fill));
