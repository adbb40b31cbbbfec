// The message box: the draft, @mention completion, and who will answer.
import { element, fitToText, isComposing, isSendKey } from "../core/api.js";

const form = document.getElementById("composer");
const { text: textarea, agent: agentSelect } = form.elements;
// Absent where reports and tables are not offered.
const kinds = form.elements.kind;
const usualPlaceholder = textarea.placeholder;
const suggestions = document.getElementById("mentions");
const answering = document.getElementById("answering");
const errorText = document.getElementById("composer-error");
const patterns = JSON.parse(document.getElementById("mention-patterns").textContent);
const agents = [...agentSelect.options].filter((option) => option.value);
const SIGN_IN_ELSEWHERE = "You have been signed out. Sign in again in another tab, and then send this.";
const hint = document.getElementById("composer-hint");
const isTemporary = "temporary" in document.getElementById("chat").dataset;
const draftKey = () => `draft:${document.body.dataset.member}:${location.pathname}`;
// The page's address changes when it becomes a conversation's.
let savedUnder = draftKey();
let sending = false;

function mentionedNames() {
  const prose = textarea.value.toLowerCase().replace(new RegExp(patterns.code, "g"), " ");
  return [...new Set([...prose.matchAll(new RegExp(patterns.mention, "g"))].map((match) => match[1]))];
}

const mentionedHandles = () => mentionedNames().filter((name) => agents.some(({ value }) => value === name));

function partialHandle() {
  const beforeCursor = textarea.value.slice(0, textarea.selectionStart).slice(-50);
  return /(?:^|\s)@([\w-]*)$/.exec(beforeCursor)?.[1].toLowerCase();
}

function suggestAgents() {
  const typed = partialHandle();
  const matches = typed === undefined ? [] : agents.filter((agent) => agent.value.startsWith(typed));
  suggestions.replaceChildren(
    ...matches.slice(0, 7).map((agent) => {
      const name = element("span", { className: "help" }, agent.dataset.name);
      return element(
        "li",
        { role: "option", id: `mention-${agent.value}` },
        element("b", {}, agent.text),
        " ",
        name,
      );
    }),
  );
  highlight(suggestions.firstChild);
}

function highlight(option) {
  suggestions.hidden = !option;
  for (const each of suggestions.children) each.ariaSelected = each === option;
  if (option) textarea.setAttribute("aria-activedescendant", option.id);
  else textarea.removeAttribute("aria-activedescendant");
}

function complete(option) {
  const end = textarea.selectionStart;
  textarea.setRangeText(`${option.firstChild.textContent} `, end - partialHandle().length - 1, end, "end");
  update();
}

// A report or a table needs an agent that can search, so choosing the one adjusts the other.
function reconcileKind(changed) {
  if (!kinds) return;
  if (kinds.value !== "ask" && !("searches" in agentSelect.selectedOptions[0].dataset)) {
    if (changed === agentSelect) kinds.value = "ask";
    else agents.find((agent) => "searches" in agent.dataset).selected = true;
  }
  textarea.placeholder = form.querySelector("[name=kind]:checked").dataset.placeholder ?? usualPlaceholder;
}

function update(changed) {
  reconcileKind(changed);
  const handles = mentionedHandles();
  agentSelect.hidden = handles.length > 0;
  answering.hidden = !agentSelect.hidden;
  answering.value = handles.map((handle) => `@${handle}`).join(", then ");
  const unknown =
    !handles.length && agentSelect.value && mentionedNames().find((name) => name !== partialHandle());
  hint.textContent = unknown ? `@${unknown} is not an agent here, so @${agentSelect.value} will answer.` : "";
  fitToText(textarea);
  const length = [...textarea.value].length;
  const max = Number(form.dataset.max);
  const [allowed, actual] = [max, length].map((count) => count.toLocaleString("en"));
  errorText.textContent =
    length > max ? `A message can have ${allowed} characters. This one has ${actual}.` : "";
  suggestAgents();
}

export function saveDraft() {
  if (isTemporary) return;
  sessionStorage.removeItem(savedUnder);
  savedUnder = draftKey();
  const draft = JSON.stringify({ text: textarea.value, noAgent: !agentSelect.value, kind: kinds?.value });
  if (textarea.value && draft.length < 500_000) sessionStorage.setItem(savedUnder, draft);
}

form.addEventListener("input", ({ target }) => {
  update(target);
  saveDraft();
});
textarea.addEventListener("click", suggestAgents);
textarea.addEventListener("blur", () => highlight(null));
suggestions.addEventListener("mousedown", (event) => {
  event.preventDefault();
  if (event.target.closest("li")) complete(event.target.closest("li"));
});

textarea.addEventListener("keydown", (event) => {
  if (isComposing(event)) return;
  const current =
    suggestions.hidden || partialHandle() === undefined
      ? null
      : suggestions.querySelector('[aria-selected="true"]');
  if (current && event.key === "ArrowDown") highlight(current.nextSibling ?? suggestions.firstChild);
  else if (current && event.key === "ArrowUp") highlight(current.previousSibling ?? suggestions.lastChild);
  else if (current && event.key === "Escape") highlight(null);
  else if (current && (event.key === "Enter" || event.key === "Tab")) complete(current);
  else if (isSendKey(event)) form.requestSubmit();
  else return;
  event.preventDefault();
});

// The draft is cleared only once the server has accepted the message.
export function onSend(send) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (sending) return;
    const text = textarea.value;
    const lastMention = mentionedHandles().at(-1);
    if (!text.trim()) {
      errorText.textContent = "Write a message first.";
      return;
    }
    sending = true;
    try {
      const kind = kinds?.value === "ask" ? undefined : kinds?.value;
      await send({ text, kind, agent: (kind && mentionedHandles()[0]) || agentSelect.value || null });
      if (kinds) kinds.value = "ask";
      if (textarea.value.startsWith(text)) textarea.value = textarea.value.slice(text.length);
      if (agentSelect.value) agentSelect.value = lastMention ?? agentSelect.value;
      saveDraft();
      update();
    } catch (error) {
      const wouldBeLost = isTemporary && error.status === 401;
      errorText.textContent = wouldBeLost ? SIGN_IN_ELSEWHERE : error.message;
    } finally {
      sending = false;
    }
  });
}

export const focusComposer = () => textarea.focus({ preventScroll: true });

export function addToDraft(text) {
  textarea.value = [textarea.value, text].filter(Boolean).join("\n\n");
  update();
  saveDraft();
  focusComposer();
}

export function chooseAgent(handle) {
  agentSelect.value = handle;
  update(agentSelect);
  focusComposer();
}

export function submitText(text, kind = "ask") {
  textarea.value = text;
  if (kinds) kinds.value = kind;
  update();
  form.requestSubmit();
  textarea.focus();
}

function restoreDraft() {
  try {
    const { text, noAgent, kind } = JSON.parse(sessionStorage.getItem(draftKey()));
    textarea.value ||= text;
    if (noAgent) agentSelect.value = "";
    if (kinds) kinds.value = kind ?? "ask";
  } catch {
    // There is none.
  }
}

if (!isTemporary) restoreDraft();
update();
