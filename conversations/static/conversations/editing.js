// Editing a message, and showing the earlier version of a conversation.
import { api, fitToText, isSendKey } from "../core/api.js";
import { focusComposer } from "./composer.js";
import { refreshMessage, scrollToEnd, showVersion, thread } from "./thread.js";

async function askAgain(form) {
  const exchange = form.closest(".exchange");
  const later = [...thread.querySelectorAll(".exchange")].filter(
    (each) => +each.dataset.at >= +exchange.dataset.at,
  );
  const sent = await api("POST", `messages/${exchange.dataset.message}/edit/`, {
    text: form.elements.text.value,
  });
  form.remove();
  thread.dispatchEvent(new Event("edited"));
  for (const each of later) each.classList.add("replaced");
  await refreshMessage(sent.id);
  scrollToEnd();
  focusComposer();
}

function openEditor(button) {
  const form = document.getElementById("editor").content.firstElementChild.cloneNode(true);
  const { text } = form.elements;
  let isSending = false;
  text.value = button.dataset.edit;
  form.addEventListener("input", () => {
    fitToText(text);
    form.toggleAttribute("data-unsaved", text.value !== button.dataset.edit);
  });
  form.addEventListener("keydown", (event) => {
    if (event.key === "Escape" && !("unsaved" in form.dataset)) form.reset();
    if (event.target !== text || !isSendKey(event)) return;
    event.preventDefault();
    form.requestSubmit();
  });
  form.addEventListener("reset", () => {
    form.remove();
    button.focus();
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (isSending) return;
    isSending = true;
    await askAgain(form).catch(({ message }) => (form.querySelector(".field-error").textContent = message));
    isSending = false;
  });
  button.after(form);
  fitToText(text);
  text.focus();
}

thread.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.matches("[data-edit]")) openEditor(button);
  if (button?.matches("[data-version]"))
    showVersion(button.closest(".exchange"), button.ariaExpanded !== "true");
});
