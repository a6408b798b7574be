// Editing a todo's text in place.

import { holdsDraft } from "./drafts.js";
import { on } from "./on.js";

function close(form) {
  form.remove();
  document.getElementById("edit")?.focus();
}

on("accepted", ".editor", close);
on("click", ".editor [data-discards]", (button) => close(button.form));
on("keydown", ".editor", (form, { key }) => key === "Escape" && !holdsDraft(form) && close(form));

// An open editor is not fetched again over what it holds.
on("htmx:confirm", "#edit", (_, event) => {
  const open = document.querySelector(".editor");
  if (!open) return;
  event.preventDefault();
  open.elements.body.focus();
});

// Both texts stay on the page. Saving again is then an edit of the newer revision.
on("refused", ".editor", (form, { detail: { current, revision } }) => {
  if (!current) return;
  form.elements.revision.value = revision;
  const theirs = form.querySelector("[data-theirs]");
  theirs.querySelector("pre").textContent = `${current.title}\n\n${current.body}`;
  theirs.hidden = false;
});
