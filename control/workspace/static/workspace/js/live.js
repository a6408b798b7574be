// The socket says which event is the newest, and the page is drawn again until it shows that one.

import { announce } from "./notices.js";
import { refresh } from "./page.js";

const SILENCE_MS = 25_000; // the server speaks every ten seconds
const AGES_MS = 25_000; // "4 min" goes stale with no event
const RETRY_MS = [250, 500, 1000, 2000];

const banner = document.getElementById("offline");
let socket, retry, heard, shown;
let heardAt = 0;
let shownAt = 0;
let failures = 0;

function connect() {
  const scheme = location.protocol === "https:" ? "wss" : "ws";
  const resume = heard === undefined ? "" : `?after=${heard}`;
  socket = new WebSocket(`${scheme}://${location.host}/live${resume}`);
  socket.onmessage = ({ data }) => hear(JSON.parse(data));
  socket.onclose = reconnect;
  heardAt = Date.now();
}

async function hear({ event, notices }) {
  const from = socket;
  [heard, heardAt, failures] = [event, Date.now(), 0];
  notices.forEach(announce);
  const aged = !document.hidden && Date.now() - shownAt > AGES_MS;
  if (event === shown && !aged) return;
  if (!(await refresh()) || from !== socket || socket.readyState !== WebSocket.OPEN) return;
  [shown, shownAt] = [event, Date.now()];
  banner.hidden = true;
  document.body.dataset.event = event;
}

function reconnect() {
  socket.onclose = socket.onmessage = null;
  socket.close();
  [shown, heardAt] = [undefined, Date.now()];
  banner.hidden = false;
  refresh(); // a refused socket does not say that we are signed out, but a page does
  clearTimeout(retry);
  retry = setTimeout(connect, RETRY_MS[failures++] ?? RETRY_MS.at(-1));
}

// A laptop that has slept finds its socket open, and dead.
function checkPulse() {
  if (Date.now() - heardAt > SILENCE_MS) reconnect();
}

connect();
setInterval(checkPulse, 2000);
// A worker's steps are too many to be events.
setInterval(() => !document.hidden && banner.hidden && document.querySelector("[data-restless]") && refresh(), 3000);
document.addEventListener("visibilitychange", checkPulse);
addEventListener("offline", reconnect);
