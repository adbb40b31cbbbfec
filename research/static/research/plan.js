// Editing a plan. It is saved as it is typed.
import { refreshMessage, thread } from "../conversations/thread.js";
import { api, fitToText, isComposing, toast } from "../core/api.js";

const pathOf = (form) => `studies/${form.closest(".study").dataset.study}/`;
const timers = new WeakMap();
let saving = Promise.resolve();

function planOf(form) {
  const values = new FormData(form);
  if (!values.has("rows")) return { steps: values.getAll("steps") };
  return { rows: values.get("rows").split("\n"), columns: values.get("columns").split("\n") };
}

// One save at a time, so that an older one cannot arrive last.
function save(form, then = () => {}) {
  clearTimeout(timers.get(form));
  const error = form.querySelector(".field-error");
  const path = pathOf(form);
  saving = saving.then(async () => {
    try {
      const sent = JSON.stringify(planOf(form));
      const { max_searches } = await api("PATCH", path, JSON.parse(sent));
      if (sent === JSON.stringify(planOf(form))) delete form.dataset.unsaved;
      form.querySelector("output").value = max_searches;
      form.querySelector("[data-short]").hidden = max_searches <= Number(form.dataset.left);
      error.textContent = "";
      await then();
    } catch ({ message }) {
      error.textContent = message;
    }
  });
  return saving;
}

function edited(form) {
  form.dataset.unsaved = "";
  form.querySelector('[data-do="start"]')?.remove();
  form.querySelectorAll("textarea").forEach(fitToText);
  clearTimeout(timers.get(form));
  timers.set(form, setTimeout(save, 400, form));
}

function addStep(form, after = form.querySelector("ol > :last-child"), text = "") {
  const item = form.querySelector("template").content.firstElementChild.cloneNode(true);
  if (after) after.after(item);
  else form.querySelector("ol").append(item);
  Object.assign(item.querySelector("textarea"), { value: text }).focus();
  return item;
}

// Spreadsheets copy cells with tabs between them, and quote one that has a line break.
function cellsOf(text) {
  const unquote = (_, cell) => cell.replaceAll('""', '"').replace(/\s+/g, " ");
  const lines = text.replace(/(?<=^|[\t\n])"((?:[^"]|"")*)"(?=$|[\t\r\n])/g, unquote).split(/\r\n?|\n/);
  return lines.filter((line) => line.trim()).map((line) => line.split("\t").map((cell) => cell.trim()));
}

function addLines(textarea, lines) {
  textarea.value = [textarea.value.trim(), ...lines].filter(Boolean).join("\n");
}

function paste(textarea, rows) {
  const { form } = textarea;
  const filled = rows.map((cells) => cells.filter(Boolean));
  const heading = rows.findIndex((cells) => cells.slice(1).some(Boolean));
  const [[, ...headings] = [], ...below] = heading < 0 ? [] : rows.slice(heading);
  const isEmptyTable = below.length && below.every((cells) => !cells.slice(1).some(Boolean));
  // Headings above the names, unless they are the first name's own address or figures.
  if (form.elements.columns && isEmptyTable && !headings.some((each) => /\w\.\w\w|^\W*\d/.test(each))) {
    addLines(form.elements.columns, headings);
    addLines(form.elements.rows, below.flat());
    return toast("The pasted headings were added as columns.");
  }
  const lines = filled.length === 1 ? filled[0] : filled.map((cells) => cells.join(", "));
  const [first, ...others] = textarea.name === "steps" ? lines : [lines.join("\n")];
  textarea.setRangeText(first, textarea.selectionStart, textarea.selectionEnd, "end");
  others.reduce((after, line) => addStep(form, after, line), textarea.closest("li"));
}

function on(type, handle) {
  thread.addEventListener(type, (event) => {
    const form = event.target.closest(".plan");
    if (form) handle(form, event);
  });
}

on("input", edited);

on("paste", (form, event) => {
  const rows = cellsOf(event.clipboardData.getData("text/plain"));
  if (rows.flat().length < 2) return;
  event.preventDefault();
  paste(event.target, rows);
  edited(form);
});

on("keydown", (form, event) => {
  if (event.key !== "Enter" || isComposing(event) || event.target.name !== "steps") return;
  event.preventDefault();
  addStep(form, event.target.closest("li"));
});

on("click", async (form, { target }) => {
  const { addStep: add, removeStep, discard } = target.closest("button")?.dataset ?? {};
  if (add !== undefined) addStep(form);
  if (removeStep !== undefined) {
    target.closest("li").remove();
    form.querySelector("[data-add-step]").focus();
    edited(form);
  }
  if (discard !== undefined && confirm("Discard this plan and its question?")) {
    clearTimeout(timers.get(form));
    try {
      await api("DELETE", pathOf(form));
      delete form.dataset.unsaved;
      const isAlone =
        thread.querySelectorAll(".exchange").length === 1 && !document.querySelector("#attached li");
      location.assign(isAlone ? "/" : location.pathname);
    } catch ({ message }) {
      form.querySelector(".field-error").textContent = message;
    }
  }
});

on("submit", async (form, event) => {
  event.preventDefault();
  const { message } = form.closest(".exchange").dataset;
  const path = pathOf(form);
  event.submitter.disabled = true;
  await save(form, async () => {
    await api("POST", `${path}start/`);
    await refreshMessage(message);
  });
  event.submitter.disabled = false;
});

const fitAll = () => thread.querySelectorAll(".plan textarea").forEach(fitToText);
thread.addEventListener("rendered", fitAll);
addEventListener("resize", fitAll);
fitAll();
