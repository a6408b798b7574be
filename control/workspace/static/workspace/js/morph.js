// Changing a region in place, around whatever you are in the middle of.

import { holdsDraft } from "./drafts.js";

const YOURS = "[data-keep], [name=key], .pick, :is(input, select, textarea):focus";

// Most rows have not changed, and the browser tells that faster than a morph can.
const isSameRow = (node, fresh) => node.matches?.("[data-row]") && node.isEqualNode(fresh);

const callbacks = {
  beforeNodeMorphed: (node, fresh) => !node.matches?.(YOURS) && !isSameRow(node, fresh),
  beforeNodeRemoved: (node) => !holdsDraft(node),
  beforeAttributeUpdated: (name, node) => !(name === "open" && node.matches("details")),
};

export function morph(region, fresh) {
  const focused = document.activeElement;
  Idiomorph.morph(region, fresh, { callbacks, restoreFocus: false });
  htmx.process(region);
  if (focused.isConnected && document.activeElement === document.body) {
    focused.focus({ preventScroll: true });
  }
}
