const SHORTEST_MS = 3500;
const MS_PER_CHARACTER = 45;

/** A passing message. A `bad` one stays until it is clicked or another comes. */
export function toast(words, { url, bad = false } = {}) {
  const note = Object.assign(document.createElement("p"), { className: "toast", textContent: words });
  if (url) note.append(Object.assign(document.createElement("a"), { href: url, textContent: "Open" }));
  note.classList.toggle("bad", bad);
  note.onclick = () => note.remove();
  document.getElementById("toasts").replaceChildren(note);
  if (!bad) setTimeout(() => note.remove(), SHORTEST_MS + words.length * MS_PER_CHARACTER);
}
