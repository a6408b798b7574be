// A worker's own terminal. Only what you press is sent, and nothing is sent again.

import { FitAddon } from "../vendor/xterm/addon-fit.js";
import { Terminal } from "../vendor/xterm/xterm.js";
import { on } from "./on.js";

const KEYS = { escape: "\x1b", tab: "\t", enter: "\r", space: " ", backspace: "\x7f" };
const ARROWS = { up: "A", down: "B", right: "C", left: "D" };
const CUT = "The connection was cut. That does not stop the worker.";

const [screen, keyboard, state] = ["screen", "keyboard", "state"].map((id) => document.getElementById(id));
const [words, again] = state.children;
const { fontFamily, fontSize } = getComputedStyle(screen);
const background = getComputedStyle(document.body).backgroundColor;
const terminal = new Terminal({ fontFamily, fontSize: Number.parseFloat(fontSize), theme: { background } });
const fitting = new FitAddon();
let socket;

function connect() {
  const scheme = location.protocol === "https:" ? "wss" : "ws";
  const size = `columns=${terminal.cols}&rows=${terminal.rows}`;
  const mine = (socket = new WebSocket(`${scheme}://${location.host}${screen.dataset.socket}&${size}`));
  let ending = CUT;
  mine.binaryType = "arraybuffer";
  mine.onmessage = ({ data }) => {
    if (typeof data === "string") return (ending = JSON.parse(data).ended);
    if (keyboard.disabled) begin();
    terminal.write(new Uint8Array(data), () => mine === socket && report({ drawn: data.byteLength }));
  };
  mine.onclose = () => say(ending, true);
  terminal.reset();
  say("Opening the terminal…", false);
}

function begin() {
  [state.hidden, keyboard.disabled] = [true, false];
  fitting.fit();
  reportSize();
  // On a phone that would cover the dialog with a keyboard.
  if (matchMedia("(pointer: fine)").matches) terminal.focus();
}

function say(what, hasEnded) {
  [words.textContent, again.hidden, state.hidden, keyboard.disabled] = [what, !hasEnded, false, true];
}

function send(message) {
  if (!keyboard.disabled && socket.readyState === WebSocket.OPEN) socket.send(message);
}

const report = (what) => send(JSON.stringify(what));
const reportSize = () => report({ size: [terminal.cols, terminal.rows] });

function keysOf(name) {
  if (name in ARROWS) return `\x1b${terminal.modes.applicationCursorKeysMode ? "O" : "["}${ARROWS[name]}`;
  return KEYS[name] ?? name;
}

function fillViewport() {
  if (visualViewport.scale > 1) return; // pinched, to read
  document.body.style.setProperty("--height", `${visualViewport.height}px`);
  document.body.style.setProperty("--top", `${visualViewport.offsetTop}px`);
}

terminal.loadAddon(fitting);
terminal.open(screen);
terminal.onData((keys) => send(new TextEncoder().encode(keys)));
terminal.onResize(reportSize);
new ResizeObserver(() => fitting.fit()).observe(screen);
visualViewport.addEventListener("resize", fillViewport);
visualViewport.addEventListener("scroll", fillViewport);

on("mousedown", "[data-sends]", (_, event) => event.preventDefault()); // the focus stays where it is
on("click", "[data-sends]", (button) => terminal.input(keysOf(button.dataset.sends)));
// Pasted, and with no Enter: a dialog takes no letter of it for a choice.
on("submit", "#line", (form, event) => {
  event.preventDefault();
  if (form.words.value) terminal.paste(form.words.value);
  form.reset();
});
again.addEventListener("click", connect);
addEventListener("pagehide", () => socket.close());

fitting.fit();
connect();
