// The command palette: whatever has data-command on this page, and the todos that match.

import { visit } from "./navigation.js";
import { on } from "./on.js";
import { load } from "./page.js";

const dialog = document.getElementById("palette");
const input = dialog.querySelector("input");
const list = dialog.querySelector("[role=listbox]");
let commands = [];
let chosen = 0;
let searching;

const labelOf = (command) => command.dataset.command || command.textContent.trim();

async function search() {
  const asked = input.value;
  const words = asked.toLowerCase().split(/\s+/);
  const onPage = ["main", "#nav"].flatMap((part) => [...document.querySelectorAll(`${part} [data-command]`)]);
  const own = onPage.filter((command) => words.every((word) => labelOf(command).toLowerCase().includes(word)));
  chosen = 0;
  draw(own);
  if (!asked.trim()) return;
  const found = await load(`/palette?${new URLSearchParams({ q: asked })}`);
  if (!found || asked !== input.value) return;
  const listed = new Set(own.map(labelOf));
  draw([...own, ...[...found.querySelectorAll("a")].filter((link) => !listed.has(labelOf(link)))]);
}

function draw(found) {
  commands = found;
  list.replaceChildren(...found.map(optionFor));
  choose(chosen);
}

function optionFor(command, index) {
  const option = Object.assign(document.createElement("li"), { id: `option-${index}`, role: "option" });
  const part = (tag, className, textContent) => Object.assign(document.createElement(tag), { className, textContent });
  option.append(command.querySelector("svg")?.cloneNode(true) ?? "", part("span", "clip", labelOf(command)));
  if (command.dataset.key) option.append(part("kbd", "push", command.dataset.key));
  option.onclick = () => perform(command);
  return option;
}

function choose(index) {
  chosen = (index + commands.length) % commands.length || 0;
  [...list.children].forEach((option, at) => (option.ariaSelected = at === chosen));
  input.setAttribute("aria-activedescendant", list.children[chosen]?.id ?? "");
  list.children[chosen]?.scrollIntoView({ block: "nearest" });
}

function perform(command) {
  dialog.close();
  if (command.isConnected && command.ownerDocument === document) command.click();
  else if (command.matches("a")) visit(command.getAttribute("href"));
}

on("opening", "#palette", () => {
  input.value = "";
  search();
});

input.addEventListener("input", () => (searching = search()));

input.addEventListener("keydown", async (event) => {
  const by = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
  if (by === undefined) return;
  event.preventDefault();
  if (by) return choose(chosen + by);
  if (!commands.length) await searching;
  if (commands.length) perform(commands[chosen]);
});
