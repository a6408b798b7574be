// Single keys. An element with data-key is pressed or focused by that key, or by "g" and that key.

import { on } from "./on.js";

const FIELD = "textarea, select, input:not([type=checkbox], [type=radio])";
const CHORD_MS = 1500;
const STEPS = { j: 1, k: -1, ArrowDown: 1, ArrowUp: -1 };
const SIDESTEPS = { l: 1, h: -1, ArrowRight: 1, ArrowLeft: -1 };
const LEAD = "[data-row] [data-lead]";
let chordAt = 0;

// Enter and Escape belong to the input method while it composes. Safari has ended the composition
// by then, and tells only by the key code.
addEventListener(
  "keydown",
  (event) => {
    if (!(event.isComposing || event.keyCode === 229) || !event.target.matches(FIELD)) return;
    event.stopPropagation();
    if (event.key === "Enter" && event.target.matches("input")) event.preventDefault();
  },
  { capture: true },
);

addEventListener("keydown", (event) => {
  if (act(event)) event.preventDefault();
});

on("click", "[data-presses]", (button) => press(button.dataset.presses));

function act(event) {
  const { target, altKey, repeat } = event;
  const [key, modified] = [keyOf(event), event.metaKey || event.ctrlKey];
  if (modified && key === "Enter") return submit(target.closest("form"));
  if (document.querySelector("dialog[open]") || altKey) return false;
  if (modified) return key === "k" && press("mod k");
  // The focus leaves a closed dialog only with the next frame.
  if (target.matches(FIELD) && !target.closest("dialog")) return key === "Escape" && target.blur();
  if (key in STEPS && (key.length === 1 || target.matches("[data-lead]"))) return step(STEPS[key]);
  if (key in SIDESTEPS && target.matches(`.column ${LEAD}`)) return sidestep(target, SIDESTEPS[key]);
  if (repeat) return false;
  const chord = Date.now() - chordAt < CHORD_MS;
  chordAt = key === "g" && !chord ? Date.now() : 0;
  return press(chord ? `g ${key}` : key) || (key === "/" && press("mod k"));
}

/** Under a Korean layout the letter keys keep their places. */
function keyOf({ key = "", code }) {
  const latin = /^[ -~]+$/.test(key) && key !== "Process";
  return !latin && code.startsWith("Key") ? code.at(-1).toLowerCase() : key;
}

function submit(form) {
  form?.requestSubmit(form.querySelector(".primary"));
  return Boolean(form);
}

/** The focused row's element for that key, or else the page's. A selection comes before both. */
function press(key) {
  const all = [...document.querySelectorAll(`[data-key="${CSS.escape(key)}"]`)];
  const row = document.activeElement.closest("[data-row]");
  const element =
    all.find((each) => each.closest(".bulk")?.checkVisibility()) ??
    all.find((each) => row?.contains(each)) ??
    all.find((each) => !each.closest("[data-row], .bulk"));
  if (element?.matches(FIELD)) element.focus();
  else element?.click();
  return Boolean(element);
}

function step(by) {
  const leads = [...document.querySelectorAll(LEAD)];
  const row = document.activeElement.closest("[data-row]");
  const at = leads.findIndex((lead) => row?.contains(lead));
  leads[at < 0 ? 0 : at + by]?.focus();
  return leads.length > 0;
}

/** To the card at the same place in the next column that has any. */
function sidestep(lead, by) {
  const all = [...document.querySelectorAll(".column")].map((column) => [...column.querySelectorAll(LEAD)]);
  const columns = all.filter((leads) => leads.length);
  const at = columns.findIndex((leads) => leads.includes(lead));
  const next = columns[at + by] ?? [];
  (next[columns[at].indexOf(lead)] ?? next.at(-1))?.focus();
  return true;
}
