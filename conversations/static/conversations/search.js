// The sidebar's search: shows results as one types, and highlights the words on the page that one opens.
import { element, fetchFragment, formatTimes, toast } from "../core/api.js";
import { list } from "./conversation_list.js";

const field = document.getElementById("find");
const found = document.getElementById("found");
const count = document.getElementById("found-count");
let timer, latestRequest, shownWords;

const fetchResults = (q, skip = 0) => fetchFragment(`/c/?${new URLSearchParams({ q, skip })}`);
const note = (text) => element("li", { className: "help" }, text);

async function search() {
  clearTimeout(timer);
  const request = (latestRequest = Symbol());
  const words = field.value.trim();
  const results = words && (await fetchResults(words).catch((error) => note(error.message)));
  if (request !== latestRequest) return;
  found.replaceChildren(results);
  formatTimes(found);
  [shownWords, found.hidden, list.hidden] = [words, !words, Boolean(words)];
  found.scrollTop = 0;
  const links = found.querySelectorAll("a").length;
  const more = found.querySelector(".more") ? " and more" : "";
  count.textContent = links ? `${links} found${more}` : found.textContent;
  if (found.querySelector("[data-indexing]")) {
    timer = setTimeout(() => document.activeElement === field && search(), 2000);
  }
}

async function showMore(button) {
  const results = await fetchResults(shownWords, button.dataset.skip);
  if (!button.isConnected) return;
  const first = results.querySelector(".row");
  formatTimes(results);
  button.parentNode.replaceWith(results);
  first?.focus();
}

function open(link) {
  const marks = [...link.querySelectorAll(link.querySelector(".words") ? ".words mark" : "mark")];
  const match = { page: link.pathname, words: marks.map((mark) => mark.textContent) };
  sessionStorage.setItem("match", JSON.stringify(match));
  if (link.pathname !== location.pathname) return;
  // The page will not load again.
  document.querySelector(".drawer-open .scrim")?.click();
  if (link.href === location.href) dispatchEvent(new Event("hashchange"));
}

// Highlights, inside `target`, the words of the result that led here, and scrolls to the first.
export async function highlightMatch(target) {
  if (!target) return;
  // Until it has loaded and drawn the page, the browser keeps scrolling to the address's fragment.
  if (document.readyState !== "complete") await new Promise((resume) => addEventListener("load", resume));
  await new Promise(requestAnimationFrame);
  const { page, words } = JSON.parse(sessionStorage.getItem("match")) ?? {};
  sessionStorage.removeItem("match");
  if (page !== location.pathname) return;
  const ranges = [];
  const texts = document.createTreeWalker(target, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    if (texts.currentNode.parentNode.checkVisibility?.() === false) continue;
    for (const word of new Set(words)) ranges.push(...rangesOf(word, texts.currentNode));
  }
  CSS.highlights?.set("match", new Highlight(...ranges.slice(0, 1000)));
  const scroller = target.closest("#scroller, .page");
  const top = ranges[0]?.getBoundingClientRect().top;
  if (top > innerHeight * 0.7) scroller.scrollTop += top - innerHeight / 2;
}

function* rangesOf(word, node) {
  for (let at = node.data.indexOf(word); at >= 0; at = node.data.indexOf(word, at + word.length)) {
    const range = new Range();
    range.setStart(node, at);
    range.setEnd(node, at + word.length);
    yield range;
  }
}

field.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(search, field.value ? 120 : 0);
});

field.addEventListener("keydown", async (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  if (shownWords !== field.value.trim()) await search();
  found.querySelector("a")?.click();
});

for (const part of [field, found]) {
  part.addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || !field.value || event.isComposing) return;
    event.preventDefault();
    field.value = "";
    field.focus();
    search();
  });
}

found.addEventListener("click", ({ target }) => {
  const row = target.closest(".row");
  if (row?.href) open(row);
  else if (row) showMore(row).catch((error) => toast(error.message));
});
