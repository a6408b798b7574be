import { on } from "./on.js";
import { toast } from "./toasts.js";

// navigator.clipboard does not exist on plain HTTP, and this works on both.
on("click", ".copyable button", (button) => {
  getSelection().selectAllChildren(button.parentElement.querySelector("code"));
  if (!document.execCommand("copy")) return toast("It is selected. Copy it from there.");
  getSelection().removeAllRanges();
  toast("Copied.");
});
