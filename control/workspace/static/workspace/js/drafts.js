// Text that is typed and not yet sent. It lives in [data-keep] elements, which have ids.

const FIELDS = "[data-keep] :is(textarea, input[type=text])";
const aside = new Map();

export function holdsDraft(node) {
  const fields = node.querySelectorAll?.(FIELDS) ?? [];
  return [...fields].some((field) => field.value !== field.defaultValue);
}

/** Call before leaving a page, and `bringBack` on the next. */
export function setAside(region) {
  for (const kept of region.querySelectorAll("[data-keep]")) {
    // A form's `id` property is its field of that name.
    if (holdsDraft(kept)) aside.set(kept.getAttribute("id"), kept);
  }
}

export function bringBack() {
  for (const [id, kept] of aside) {
    const place = document.getElementById(id);
    if (!place) continue;
    place.replaceWith(kept);
    aside.delete(id);
  }
}

export const anyDraft = () => aside.size > 0 || holdsDraft(document.body);

addEventListener("beforeunload", (event) => anyDraft() && event.preventDefault());
