// What happens around a form that posts a command: its key, its answer, its refusal.

import { openDialog } from "./dialogs.js";
import { visit } from "./navigation.js";
import { on } from "./on.js";
import { refresh } from "./page.js";
import { toast } from "./toasts.js";

const UNCONFIRMED = "Coop did not answer. Try again: the same request never counts twice.";

on("htmx:configRequest", "*", (_, { detail }) => {
  detail.headers["X-CSRFToken"] = document.getElementById("nav").dataset.csrf;
});

on("htmx:beforeSwap", "*", (_, { detail }) => {
  if (detail.requestConfig.verb === "post") detail.shouldSwap = false;
});

on("htmx:afterRequest", "form[hx-post]", (form, { detail }) => {
  if (detail.requestConfig.verb !== "post") return;
  const answer = answerOf(detail.xhr);
  if (answer.error) refuse(form, answer.error);
  else accept(form, answer, detail.requestConfig);
});

function answerOf(xhr) {
  if (xhr.status === 401) return { error: { message: "You are signed out. Sign in in another tab, then try again." } };
  const isJson = xhr.getResponseHeader("Content-Type") === "application/json";
  return isJson ? JSON.parse(xhr.responseText) : { error: { message: UNCONFIRMED } };
}

function refuse(form, error) {
  const place = form.querySelector("[role=alert]");
  if (place) {
    place.textContent = error.message;
    place.scrollIntoView({ block: "nearest" });
  } else toast(error.message, { bad: true });
  form.dispatchEvent(new CustomEvent("refused", { bubbles: true, detail: error }));
}

async function accept(form, { message, problems, url, id }, { formData, triggeringEvent }) {
  form.elements.key.value = crypto.getRandomValues(new BigUint64Array(2)).join("");
  form.querySelector("[role=alert]")?.replaceChildren();
  if (form.matches("[data-keep]")) clearSent(form, formData);
  if (formData.getAll("id").length) unpick(formData.getAll("id"));
  form.closest("dialog")?.close();
  const words = [form.dataset.done ?? message, ...problems].filter(Boolean).join("\n");
  if (words) toast(words, { url: url === location.pathname ? null : url, bad: problems.length > 0 });
  const next = triggeringEvent?.submitter?.dataset.then;
  if (next === "run") openDialog(`/run?id=${id}`);
  await (next === "show" && url ? visit(url) : refresh());
  form.dispatchEvent(new CustomEvent("accepted", { bubbles: true }));
}

/** What was typed while the request was on its way stays. */
function clearSent(form, sent) {
  for (const field of form.querySelectorAll("textarea, input[type=text]")) {
    const words = sent.get(field.name);
    if (field.value.startsWith(words)) field.value = field.value.slice(words.length);
  }
  for (const option of form.querySelectorAll("option")) option.selected = option.defaultSelected;
}

function unpick(ids) {
  for (const box of document.querySelectorAll(".pick:checked")) box.checked = !ids.includes(box.value);
}

// By the second click of a double click, another button may have moved under the pointer.
addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !event.target.closest("button, a:not(.square)")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);
