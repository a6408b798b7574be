// The browser's own notifications, which it offers only on HTTPS and on localhost.

import { visit } from "./navigation.js";
import { on } from "./on.js";
import { toast } from "./toasts.js";

const available = isSecureContext && "Notification" in window;

export function announce({ id, heading, text, url, silent }) {
  if (!available || Notification.permission !== "granted" || document.hasFocus()) return;
  try {
    // The tag makes two tabs show one notification.
    new Notification(heading, { body: text, tag: `coop-${id}`, silent }).onclick = () => {
      focus();
      visit(url);
    };
  } catch {
    // Android allows them only to a service worker.
  }
}

on("click", "[data-notify]", async () => {
  if (!available) return toast("Browsers notify only on HTTPS or localhost. The tab's title has the count.");
  const granted = (await Notification.requestPermission()) === "granted";
  toast(granted ? "This browser will notify you." : "Notifications are blocked in this browser's site settings.");
});
