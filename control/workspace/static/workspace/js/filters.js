// The filters are the URL's query, and the page follows as you type.

import { on } from "./on.js";
import { refresh } from "./page.js";

on("input", "form.filters", (form) => {
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  history.replaceState(history.state, "", query.size ? `?${query}` : location.pathname);
  refresh();
});

on("submit", "form.filters", async (_, event) => {
  event.preventDefault();
  await refresh();
  document.querySelector("[data-row] [data-lead]")?.focus();
});

// A todo that is added under a scope's filter starts in that scope.
on("opening", "#new-todo", (dialog) => {
  const { title, scope } = dialog.querySelector("form").elements;
  if (!title.value) scope.value = scope.defaultValue = document.querySelector(".filters [name=scope]")?.value ?? "";
});

on("click", "[data-unpicks]", () => {
  for (const box of document.querySelectorAll(".pick")) box.checked = false;
});
