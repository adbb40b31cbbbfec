// The chat inside the widget's iframe. The host page stores its state, as an iframe may be denied storage.
import { fetchFragment, isSendKey, request } from "../core/api.js";
import "../conversations/code.js";
import { listen } from "../conversations/live.js";
import { withAutoScroll } from "../conversations/scrolling.js";
import { streamInto } from "../conversations/prose.js";

const MAX_DRAFT = 8000;
const REVIEW_POLL_MS = { first: 2000, longest: 15_000 };

const form = document.getElementById("composer");
const thread = document.getElementById("thread");
const scroller = document.getElementById("scroller");
const problem = document.getElementById("problem");
const stop = document.getElementById("stop");
const { text: textarea, temporary } = form.elements;
let state = {};
let events, reviewTimer;

// No target origin is needed: only a site listed for the widget may embed this page.
const postToHostPage = (changes) => parent.postMessage(changes, "*");
const runningReply = () => thread.querySelector('[data-status="running"]');
const heldReplies = () => thread.querySelectorAll(".reply:has(.awaits-review)");
const findReply = (root, id) => root.querySelector(`[data-reply="${id}"]`);
const post = (path, values) =>
  request(path, {
    method: "POST",
    headers: { "X-Chat": state.chat ?? "" },
    body: new URLSearchParams(values),
  });

function saveState(changes) {
  postToHostPage({ kept: Object.assign(state, changes) });
  temporary.disabled = Boolean(state.chat);
}

function showProblem(text) {
  problem.textContent = text;
  problem.hidden = false;
}

// A 404 for the thread means that the widget is gone. Any other may be for an erased chat.
async function fetchThread() {
  try {
    return await fetchFragment("thread/", { headers: { "X-Chat": state.chat ?? "" } });
  } catch (error) {
    if (error.status === 404) showClosed();
    throw error;
  }
}

function showClosed() {
  events?.close();
  runningReply()?.querySelector(".working").remove();
  runningReply()?.removeAttribute("data-status");
  for (const note of thread.querySelectorAll(".awaits-review")) note.remove();
  stop.hidden = true;
  showProblem(form.dataset.closed);
}

const isClosed = () =>
  fetchThread().then(
    () => false,
    (error) => error.status === 404,
  );

async function showError(error) {
  if (error.status === 404 && (await isClosed())) return;
  showProblem([400, 429, 503].includes(error.status) ? error.message : form.dataset.failed);
}

async function refresh() {
  const { chat } = state;
  const content = chat ? await fetchThread() : "";
  if (chat !== state.chat) return;
  events?.close();
  withAutoScroll(scroller, () => thread.replaceChildren(content));
  stop.hidden = !runningReply();
  if (runningReply()) follow(runningReply());
  awaitReview();
}

function announce(article = thread.lastElementChild) {
  document.getElementById("announcer").textContent = article?.innerText ?? "";
}

// A review can take hours, so this polls and holds no stream open.
function awaitReview(delay = REVIEW_POLL_MS.first) {
  clearTimeout(reviewTimer);
  if (!heldReplies().length) return;
  reviewTimer = setTimeout(async () => {
    if (document.hidden) return;
    await showReviewed().catch(() => {}); // The next poll tries again.
    awaitReview(Math.min(delay + 1000, REVIEW_POLL_MS.longest));
  }, delay);
}

// Replaces only those replies: another may be streaming, or hold the focus.
async function showReviewed() {
  const held = heldReplies();
  const latest = await fetchThread();
  for (const article of held) {
    const reviewed = findReply(latest, article.dataset.reply);
    if (!article.isConnected || reviewed?.dataset.status === "held") continue;
    withAutoScroll(scroller, () => article.replaceWith(reviewed ?? ""));
    announce(reviewed);
  }
}

function follow(article) {
  const working = article.querySelector(".working");
  const handlers = {
    ...streamInto(article.querySelector(".prose"), scroller),
    step: ({ searching }) => {
      working.textContent = working.dataset[searching ? "searching" : "thinking"];
    },
  };
  events = listen(`replies/${article.dataset.reply}/events/`, handlers, scroller, async (done) => {
    if (done) withAutoScroll(scroller, () => (article.outerHTML = done.html));
    else await refresh().catch(showError);
    stop.hidden = !runningReply();
    announce();
    awaitReview();
    // Closing the widget stops its replies, and deleting its agent erases them.
    const status = findReply(thread, article.dataset.reply)?.dataset.status ?? "erased";
    if (done && ["stopped", "erased"].includes(status)) await isClosed();
  });
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (!textarea.value.trim() || runningReply() || textarea.readOnly) return;
  textarea.readOnly = true;
  problem.hidden = true;
  const isTemporary = temporary.checked;
  try {
    const response = await post("send/", { text: textarea.value, ...(isTemporary && { temporary: "" }) });
    const sent = await response.json();
    if (sent.chat !== state.chat) thread.replaceChildren(); // The earlier chat has been erased.
    textarea.value = "";
    temporary.checked = isTemporary; // A click while it was being sent came too late.
    saveState({ chat: sent.chat, draft: "", temporary: isTemporary });
    // A retry gets the first attempt's response, which a refresh may have shown already.
    if (!findReply(thread, sent.reply)) {
      thread.insertAdjacentHTML("beforeend", sent.html);
      stop.hidden = false;
      follow(runningReply());
    }
    scroller.scrollTop = scroller.scrollHeight;
  } catch (error) {
    showError(error);
  }
  textarea.readOnly = false;
});
textarea.addEventListener("input", () => saveState({ draft: textarea.value.slice(0, MAX_DRAFT) }));
textarea.addEventListener("keydown", (event) => {
  if (!isSendKey(event)) return;
  event.preventDefault();
  form.requestSubmit();
});
temporary.addEventListener("change", () => saveState({ temporary: temporary.checked }));
stop.addEventListener("click", () =>
  post(`replies/${runningReply().dataset.reply}/stop/`).then(() => textarea.focus(), showError),
);

thread.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-rating]");
  if (!button || form.inert) return;
  const isPressed = button.ariaPressed !== "true";
  try {
    await post(`replies/${button.closest(".reply").dataset.reply}/rate/`, {
      rating: isPressed ? button.dataset.rating : 0,
    });
    for (const each of button.parentElement.querySelectorAll("[data-rating]")) {
      each.ariaPressed = isPressed && each === button;
    }
  } catch (error) {
    showError(error);
  }
});

document.body.style.setProperty("--brand", document.body.dataset.colour);
document.body.style.setProperty("--ink", document.body.dataset.ink);

if (!form.inert) {
  document.getElementById("close").addEventListener("click", () => postToHostPage({ open: false }));
  document.addEventListener("keydown", ({ key }) => key === "Escape" && postToHostPage({ open: false }));
  document.getElementById("restart").addEventListener("click", () => {
    if (temporary.checked) textarea.value = ""; // The next chat may be a permanent one.
    saveState({ chat: undefined, draft: textarea.value.slice(0, MAX_DRAFT) });
    refresh();
    textarea.focus();
  });
  document.addEventListener("visibilitychange", () => awaitReview(0));
  addEventListener("focus", () => document.activeElement === document.body && textarea.focus());
  if (document.hasFocus()) textarea.focus();

  state = JSON.parse(decodeURIComponent(location.hash.slice(1)) || "{}");
  textarea.value = state.draft ?? "";
  temporary.checked = Boolean(state.temporary);
  saveState({});
  refresh().catch(showError);
}
