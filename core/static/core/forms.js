// Keeps what is typed into any form of the pages or the admin, until the server has saved it.
import { SIGNED_OUT, cookie, element } from "./api.js";

const OFFLINE = "Not saved: Citewell cannot be reached. What you typed is still here, so try again.";
const NEVER_KEPT = ["password", "file", "submit", "button", "fieldset", "output"];
// A draft is restored with the hidden values that say what it was based on, but not with these.
const OF_THIS_PAGE = ["csrfmiddlewaretoken", "shown_for"];

const isKept = (form) => Boolean(form?.querySelector("[name=shown_for]")) && !("noDraft" in form.dataset);
const fieldsOf = (form) =>
  [...form.elements].filter(
    ({ name, type }) => name && !NEVER_KEPT.includes(type) && !OF_THIS_PAGE.includes(name),
  );
const isTickable = ({ type }) => type === "checkbox" || type === "radio";
const isVisible = ({ type }) => type !== "hidden";

function keyOf(form) {
  const { dataset, value: org } = form.querySelector("[name=shown_for]");
  const first = fieldsOf(form).find(isVisible);
  return `form:${dataset.user}:${org}:${location.pathname}:${first?.id || first?.name}`;
}

const nameOf = (field) => (isTickable(field) ? `${field.name}=${field.value}` : field.name);
const valueOf = (field) => (isTickable(field) ? field.checked : field.value);

function isEdited(field) {
  if (field.options) return [...field.options].some((option) => option.selected !== option.defaultSelected);
  return isTickable(field) ? field.checked !== field.defaultChecked : field.value !== field.defaultValue;
}

// Such a page already shows what was typed, merged with what is stored.
const answersPost = (form) => "answersPost" in form.querySelector("[name=shown_for]").dataset;

function saveDraft(form) {
  const kept = fieldsOf(form).filter((field) => !isVisible(field) || isEdited(field) || answersPost(form));
  const values = Object.fromEntries(kept.map((field) => [nameOf(field), valueOf(field)]));
  const page = form.querySelector("[name=csrfmiddlewaretoken]").value.slice(0, 16);
  try {
    sessionStorage.setItem(keyOf(form), JSON.stringify({ page, values, sent: "sent" in form.dataset }));
  } catch {
    // Too large for the browser's storage. The page still warns before it is left.
  }
}

// The server names the page whose form it has saved in a cookie, as the answer is a redirect.
function forgetSavedDrafts() {
  const saved = cookie("saved_form");
  for (const key of Object.keys(sessionStorage).filter((each) => each.startsWith("form:"))) {
    const { page, sent } = JSON.parse(sessionStorage.getItem(key));
    if (sent && page === saved) sessionStorage.removeItem(key);
  }
}

function restoreDraft(form) {
  const { values } = JSON.parse(sessionStorage.getItem(keyOf(form))) ?? {};
  const fields = fieldsOf(form).filter((field) => values && nameOf(field) in values);
  if (!fields.some((field) => isVisible(field) && valueOf(field) !== values[nameOf(field)])) return;

  for (const field of fields) field[isTickable(field) ? "checked" : "value"] = values[nameOf(field)];
  markUnsaved(form);
  form.closest("details")?.setAttribute("open", "");
  const discard = element("button", { type: "button", className: "quiet" }, "Discard it");
  discard.addEventListener("click", () => {
    sessionStorage.removeItem(keyOf(form));
    delete form.dataset.unsaved;
    location.replace(location.pathname + location.search);
  });
  showNote(form, "info", "This is what you typed earlier. It is not saved yet. ", discard);
}

function markUnsaved(form) {
  if ("guard" in form.dataset) form.dataset.unsaved = "";
}

function showNote(form, kind, ...content) {
  form.querySelector(".form-note")?.remove();
  const note = element(
    "p",
    { className: `note ${kind}`, role: kind === "error" ? "alert" : "status" },
    ...content,
  );
  const box = element("div", { className: "citewell form-note" }, note);
  if (kind === "error") form.appendChild(box).scrollIntoView({ block: "nearest" });
  else form.prepend(box);
}

document.addEventListener("input", ({ target }) => {
  if (!isKept(target.form) || NEVER_KEPT.includes(target.type)) return;
  markUnsaved(target.form);
  saveDraft(target.form);
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.getAttribute("action")?.endsWith("/logout/")) sessionStorage.clear();
  if (!isKept(form)) return;
  if (!navigator.onLine) {
    event.preventDefault();
    return showNote(form, "error", OFFLINE);
  }
  delete form.dataset.unsaved;
  form.dataset.sent = "";
  if (sessionStorage.getItem(keyOf(form))) saveDraft(form);
});

addEventListener("beforeunload", (event) => {
  if (document.querySelector("[data-unsaved]")) event.preventDefault();
});

document.addEventListener("htmx:beforeOnLoad", ({ detail: { elt: form, xhr } }) => {
  const isSaved = ["X-Saved", "HX-Refresh", "HX-Redirect"].some((name) => xhr.getResponseHeader(name));
  if (isSaved && form.matches("form") && isKept(form)) sessionStorage.removeItem(keyOf(form));
});

// htmx shows nothing when a request fails.
for (const failure of ["htmx:responseError", "htmx:sendError"]) {
  document.addEventListener(failure, ({ detail: { elt, xhr } }) => {
    const form = elt.closest("form");
    if (!form) return;
    markUnsaved(form);
    const refused = `Not saved (error ${xhr.status}). Reload the page and try again: what you typed is kept.`;
    showNote(form, "error", { 0: OFFLINE, 401: SIGNED_OUT }[xhr.status] ?? refused);
  });
}

// On Back, a browser would put the old values into the new page, whose save would then undo later changes.
function stopBrowserRestoring() {
  for (const form of [...document.forms].filter(isKept)) form.setAttribute("autocomplete", "off");
}

document.addEventListener("htmx:afterSwap", stopBrowserRestoring);
stopBrowserRestoring();
forgetSavedDrafts();
[...document.forms].filter((form) => isKept(form) && !answersPost(form)).forEach(restoreDraft);
