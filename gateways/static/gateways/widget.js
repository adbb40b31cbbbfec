// The chat inside the widget's iframe. The host page stores its state, as an iframe may be denied storage.
import { fetchFragment, request } from "../core/api.js";
import { withAutoScroll, listen } from "../conversations/live.js";

const form = document.getElementById("composer");
const thread = document.getElementById("thread");
const scroller = document.getElementById("scroller");
const problem = document.getElementById("problem");
const stop = document.getElementById("stop");
const { text: textarea, temporary } = form.elements;
let state = {};
let events;

// No target origin is needed: only a site listed for the widget may embed this page.
const postToHostPage = (changes) => parent.postMessage(changes, "*");
const runningReply = () => thread.querySelector('[data-status="running"]');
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

function showError(error) {
  problem.textContent = [400, 429, 503].includes(error.status) ? error.message : form.dataset.failed;
  problem.hidden = false;
}

async function refresh() {
  const { chat } = state;
  const content = chat ? await fetchFragment("thread/", { headers: { "X-Chat": chat } }) : "";
  if (chat !== state.chat) return;
  events?.close();
  withAutoScroll(scroller, () => thread.replaceChildren(content));
  stop.hidden = !runningReply();
  if (runningReply()) follow(runningReply());
}

function announce() {
  document.getElementById("announcer").textContent = thread.lastElementChild?.innerText ?? "";
}

function follow(article) {
  const [open, working] = [".open", ".working"].map((name) => article.querySelector(name));
  let text = "";
  // The widget hides citation markers, and lists the sources on a line under the reply.
  function show(newText) {
    text = newText;
    open.textContent = text.replace(/ ?(\[\d+\])+/g, "");
  }
  const handlers = {
    delta: (data) => show(text + data.text),
    block: (data) => {
      open.insertAdjacentHTML("beforebegin", data.html);
      show(data.open);
    },
    step: ({ searching }) => {
      working.textContent = working.dataset[searching ? "searching" : "thinking"];
    },
  };
  events = listen(`replies/${article.dataset.reply}/events/`, handlers, scroller, async (done) => {
    if (done) withAutoScroll(scroller, () => (article.outerHTML = done.html));
    else await refresh().catch(showError);
    stop.hidden = !runningReply();
    announce();
  });
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (!textarea.value.trim() || runningReply() || textarea.readOnly) return;
  textarea.readOnly = true;
  problem.hidden = true;
  try {
    const response = await post("send/", {
      text: textarea.value,
      ...(temporary.checked && { temporary: "" }),
    });
    const sent = await response.json();
    if (sent.chat !== state.chat) thread.replaceChildren(); // The earlier chat has been erased.
    textarea.value = "";
    saveState({ chat: sent.chat, draft: "", temporary: temporary.checked });
    thread.insertAdjacentHTML("beforeend", sent.html);
    stop.hidden = false;
    follow(runningReply());
    scroller.scrollTop = scroller.scrollHeight;
  } catch (error) {
    showError(error);
  }
  textarea.readOnly = false;
});
textarea.addEventListener("input", () => saveState({ draft: textarea.value.slice(0, 8000) }));
textarea.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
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
    saveState({ chat: undefined });
    refresh();
    textarea.focus();
  });
  addEventListener("focus", () => document.activeElement === document.body && textarea.focus());
  if (document.hasFocus()) textarea.focus();

  state = JSON.parse(decodeURIComponent(location.hash.slice(1)) || "{}");
  textarea.value = state.draft ?? "";
  temporary.checked = Boolean(state.temporary);
  saveState({});
  refresh().catch(showError);
}
