// Dialogs. Those that the server draws all go into #dialog.

import { on } from "./on.js";
import { toast } from "./toasts.js";

const shared = document.getElementById("dialog");

export function openDialog(url) {
  htmx.ajax("get", url, { source: shared, target: shared }).catch(() => {});
}

// It opens before its content has come, so that no key that follows reaches the page.
on("htmx:beforeRequest", "*", (_, { detail }) => {
  if (detail.target !== shared || shared.open) return;
  shared.replaceChildren();
  shared.showModal();
});

on("htmx:afterRequest", "*", (_, { detail }) => {
  if (detail.target !== shared || shared.hasChildNodes()) return;
  shared.close();
  const refused = detail.xhr.getResponseHeader("Content-Type") === "application/json";
  toast(refused ? JSON.parse(detail.xhr.responseText).error.message : "Coop did not answer.", { bad: true });
});

on("click", "[data-opens]", (button) => {
  const dialog = document.getElementById(button.dataset.opens);
  dialog.dispatchEvent(new CustomEvent("opening", { bubbles: true }));
  dialog.showModal();
});

// A ticked box answers for other fields, which are then neither shown nor sent.
on("change", "[data-replaces]", (box) => {
  for (const each of box.form.querySelectorAll(box.dataset.replaces)) each.disabled = each.hidden = box.checked;
});

on("focusin", "[data-selects]", (field) => field.select());
on("click", "[data-closes]", (button) => button.closest("dialog").close());

// A press on the backdrop, unless that would throw away what was typed.
on("mousedown", "dialog", (dialog, { target, detail: clicks, offsetX }) => {
  const onScrollbar = offsetX >= dialog.clientWidth && offsetX <= dialog.offsetWidth;
  const typed = [...dialog.querySelectorAll("textarea, input[type=text]")].some((f) => f.value !== f.defaultValue);
  if (target === dialog && clicks === 1 && !onScrollbar && !(typed && dialog === shared)) dialog.close();
});
