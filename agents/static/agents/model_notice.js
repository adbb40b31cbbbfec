// The notice that the organization's model has changed. The server takes no message until it is confirmed.
import { api, toast } from "../core/api.js";

const box = document.getElementById("model-notice");

function show({ text, changed_at }) {
  box.querySelector("p").textContent = text;
  box.dataset.changedAt = changed_at;
  box.hidden = false;
  // Not its button: a second Enter would confirm it unread.
  box.focus();
}

async function confirm() {
  const { notice } = await api("POST", "model-notice/", { changed_at: box.dataset.changedAt });
  if (notice) return show(notice);
  box.hidden = true;
  document.getElementById("composer-error").textContent = "";
  document.getElementById("composer").elements.text.focus();
}

box.querySelector("button").addEventListener("click", () => confirm().catch(({ message }) => toast(message)));
document.addEventListener("request-refused", ({ detail }) => detail.code === "model_changed" && show(detail));
