// Plain forms marked data-once go once. The answer to a second click would replace the first,
// which may be the only one to hold a cookie or a secret. data-confirm asks first.

const PATIENCE_MS = 10_000;
let sentAt = -Infinity;

addEventListener("submit", (event) => {
  const { once, confirm: question } = event.target.dataset;
  if (once === undefined) return;
  if (performance.now() - sentAt < PATIENCE_MS || (question && !confirm(question))) {
    event.preventDefault();
  } else {
    sentAt = performance.now();
  }
});

addEventListener("pageshow", () => (sentAt = -Infinity));
