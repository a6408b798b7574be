// A verdict brings the next result, which is read from its beginning.

import { on } from "./on.js";

on("htmx:afterRequest", ".verdict form", (_, { detail }) => {
  if (!detail.successful) return;
  document.activeElement.blur();
  scrollTo(0, 0);
});
