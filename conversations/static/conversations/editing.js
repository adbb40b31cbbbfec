// Editing a message, and showing the earlier version of a conversation.
import { api, fitToText, isSendKey, toast } from "../core/api.js";
import { addToDraft, focusComposer } from "./composer.js";
import { markVersions, refreshMessage, scrollToEnd, showVersion, thread } from "./thread.js";

const isTemporary = "temporary" in document.getElementById("chat").dataset;
const draftKey = (part) => `edit:${part.closest(".exchange").dataset.message}`;

function closeEditor(form) {
  sessionStorage.removeItem(draftKey(form));
  form.remove();
}

async function askAgain(form) {
  const { message, at } = form.closest(".exchange").dataset;
  const later = [...thread.querySelectorAll(".exchange:not(.replaced)")].filter(
    (each) => +each.dataset.at >= +at,
  );
  const sent = await api("POST", `messages/${message}/edit/`, { text: form.elements.text.value });
  closeEditor(form);
  await Promise.all([message, sent.id].map(refreshMessage));
  for (const each of later) {
    each.classList.add("replaced");
    each.dataset.replaced = later[0].dataset.replaced;
  }
  markVersions();
  thread.dispatchEvent(new Event("edited"));
  scrollToEnd();
  focusComposer();
}

// The message can no longer be edited, but what was typed can be sent as a new one.
function moveToComposer(form, why) {
  addToDraft(form.elements.text.value);
  closeEditor(form);
  toast(why);
}

function openEditor(button, draft = button.dataset.edit) {
  const form = document.getElementById("editor").content.firstElementChild.cloneNode(true);
  const { text } = form.elements;
  text.value = draft;
  form.addEventListener("input", () => {
    fitToText(text);
    if (!isTemporary) sessionStorage.setItem(draftKey(form), text.value);
  });
  form.addEventListener("keydown", (event) => {
    if (event.key === "Escape" && text.value === button.dataset.edit) form.reset();
    if (event.target !== text || !isSendKey(event)) return;
    event.preventDefault();
    form.requestSubmit();
  });
  form.addEventListener("reset", () => {
    closeEditor(form);
    button.focus();
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (text.readOnly) return;
    text.readOnly = true;
    await askAgain(form).catch(({ status, message }) => {
      if (status === 409) moveToComposer(form, message);
      else form.querySelector(".field-error").textContent = message;
    });
    text.readOnly = false;
  });
  button.after(form);
  fitToText(text);
  text.focus();
}

function rescueEditors() {
  for (const form of thread.querySelectorAll(".replaced .editor")) {
    if (!form.elements.text.readOnly)
      moveToComposer(form, "That message was replaced, so your text is below.");
  }
}

thread.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.matches("[data-edit]")) openEditor(button);
  if (button?.matches(".version")) showVersion(button.closest(".exchange"), button.ariaExpanded !== "true");
});
thread.addEventListener("rendered", rescueEditors);

for (const button of thread.querySelectorAll("[data-edit]")) {
  const draft = sessionStorage.getItem(draftKey(button));
  if (draft) openEditor(button, draft);
}
rescueEditors();
