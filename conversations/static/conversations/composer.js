// The message box: the draft, @mention completion, and who will answer.
import { element } from "../citewell/api.js";

const form = document.getElementById("composer");
const { text: box, agent: chosen } = form.elements;
const list = document.getElementById("mentions");
const answering = document.getElementById("answering");
const problem = document.getElementById("composer-error");
const patterns = JSON.parse(document.getElementById("mention-patterns").textContent);
const agents = [...chosen.options].filter((option) => option.value);
const draftKey = () => `draft:${document.body.dataset.member}:${location.pathname}`;
let sending = false;

function mentioned() {
  const prose = box.value.toLowerCase().replace(new RegExp(patterns.code, "g"), " ");
  const handles = [...prose.matchAll(new RegExp(patterns.mention, "g"))].map((match) => match[1]);
  return [...new Set(handles)].filter((handle) => agents.some((agent) => agent.value === handle));
}

function beingTyped() {
  return /(?:^|\s)@([\w-]*)$/.exec(box.value.slice(0, box.selectionStart).slice(-50))?.[1].toLowerCase();
}

function offerAgents() {
  const typed = beingTyped();
  const matches = typed === undefined ? [] : agents.filter((agent) => agent.value.startsWith(typed));
  list.replaceChildren(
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
  highlight(list.firstChild);
}

function highlight(option) {
  list.hidden = !option;
  for (const each of list.children) each.ariaSelected = each === option;
  option
    ? box.setAttribute("aria-activedescendant", option.id)
    : box.removeAttribute("aria-activedescendant");
}

function complete(option) {
  const end = box.selectionStart;
  box.setRangeText(`${option.firstChild.textContent} `, end - beingTyped().length - 1, end, "end");
  update();
}

function update() {
  const handles = mentioned();
  chosen.hidden = handles.length > 0;
  answering.hidden = !chosen.hidden;
  answering.value = handles.map((handle) => `@${handle}`).join(", then ");
  box.style.height = "auto";
  box.style.height = `${box.scrollHeight}px`;
  const length = [...box.value].length;
  const max = Number(form.dataset.max);
  problem.textContent =
    length > max
      ? `A message can have ${max.toLocaleString("en")} characters. This one has ${length.toLocaleString("en")}.`
      : "";
  offerAgents();
}

function keepDraft(key) {
  sessionStorage.removeItem(key);
  if (box.value && box.value.length < 500_000) sessionStorage.setItem(draftKey(), box.value);
}

box.addEventListener("input", () => {
  update();
  keepDraft(draftKey());
});
box.addEventListener("click", offerAgents);
box.addEventListener("blur", () => highlight(null));
list.addEventListener("mousedown", (event) => {
  event.preventDefault();
  if (event.target.closest("li")) complete(event.target.closest("li"));
});

box.addEventListener("keydown", (event) => {
  if (event.isComposing) return;
  const current =
    list.hidden || beingTyped() === undefined ? null : list.querySelector('[aria-selected="true"]');
  if (current && event.key === "ArrowDown") highlight(current.nextSibling ?? list.firstChild);
  else if (current && event.key === "ArrowUp") highlight(current.previousSibling ?? list.lastChild);
  else if (current && event.key === "Escape") highlight(null);
  else if (current && (event.key === "Enter" || event.key === "Tab")) complete(current);
  else if (event.key === "Enter" && !event.shiftKey) form.requestSubmit();
  else return;
  event.preventDefault();
});

// The draft is cleared only once the server has taken it.
export function onSend(send) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (sending) return;
    const [text, key, last] = [box.value, draftKey(), mentioned().at(-1)];
    if (!text.trim()) return void (problem.textContent = "Write a message first.");
    sending = true;
    try {
      await send({ text, agent: chosen.value || null });
      if (box.value.startsWith(text)) box.value = box.value.slice(text.length);
      chosen.value = last ?? chosen.value;
      keepDraft(key);
      update();
    } catch (error) {
      problem.textContent = error.message;
    } finally {
      sending = false;
    }
  });
}

export function ask(text) {
  box.value = text;
  form.requestSubmit();
  box.focus();
}

box.value ||= sessionStorage.getItem(draftKey()) ?? "";
update();
