// A verdict brings the next result, which is read from its beginning.

import { on } from "./on.js";

on("htmx:afterRequest", ".verdict form", (form, { detail }) => {
  if (!detail.successful) return;
  // Left in place, they would be kept on the page as drafts.
  if (comments().length) form.reset();
  for (const field of comments()) field.remove();
  count();
  document.activeElement.blur();
  scrollTo(0, 0);
});

// Comments on lines of the diff. They are drafts until they go back, as part of the one reply.

const reply = () => document.querySelector(".verdict .composer");
const comments = () => [...document.querySelectorAll(".line-comment")].filter((field) => field.value.trim());

on("click", ".diff-lines > :is(.added, .removed, .same)", (line) => {
  if (!reply() || !getSelection().isCollapsed) return;
  if (!line.nextElementSibling?.matches(".line-comment")) {
    const field = Object.assign(document.createElement("textarea"), { className: "line-comment", rows: 2 });
    field.placeholder = field.ariaLabel = `Comment on line ${line.firstChild.textContent}`;
    line.after(field);
  }
  line.nextElementSibling.focus();
});

on("focusout", ".line-comment", (field) => field.value.trim() || setTimeout(() => field.remove()));
on("input", ".line-comment", count);
on("keydown", ".line-comment", (_, { key, metaKey, ctrlKey }) => {
  if (key === "Enter" && (metaKey || ctrlKey)) reply()?.requestSubmit();
});

function count() {
  const [field, { length }] = [reply().elements.body, comments()];
  field.required = !length;
  field.placeholder = length ? `${length} comment${length > 1 ? "s" : ""}. Anything else?` : "What is to change?";
}

function withItsPlace(field) {
  const line = field.previousElementSibling;
  const { path, commit } = line.closest(".patch").dataset;
  const place = `${line.matches(".removed") ? "removed by" : "in"} commit ${commit}`;
  const code = line.lastChild.textContent;
  return `\`${path}:${line.firstChild.textContent}\`, ${place}:\n\n    ${code}\n\n${field.value.trim()}`;
}

on("htmx:configRequest", ".verdict .composer", (form, { detail }) => {
  detail.parameters.body = [form.elements.body.value.trim(), ...comments().map(withItsPlace)].filter(Boolean).join("\n\n");
});

// Comments that were never sent are not thrown away by a slip of the finger.
on("htmx:confirm", ".verdict form:not(.composer)", (_, event) => {
  if (comments().length && !confirm("Your comments have not been sent. Go on without them?")) event.preventDefault();
});
