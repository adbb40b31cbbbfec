// The chat inside the frame. The page around it keeps its state, because a frame may have no storage.
import { fragment, request } from "../citewell/api.js";
import { keepingPlace, listen } from "./live.js";

const [form, thread, scroller, problem, stop] = ["composer", "thread", "scroller", "problem", "stop"].map(
  (id) => document.getElementById(id),
);
const { text: box, temporary } = form.elements;
let kept = {};
let events;

const tellPage = (changes) => parent.postMessage(changes, "*"); // Only a listed site can be the parent.
const running = () => thread.querySelector('[data-status="running"]');
const post = (path, values) =>
  request(path, {
    method: "POST",
    headers: { "X-Chat": kept.chat ?? "" },
    body: new URLSearchParams(values),
  });

function keep(changes) {
  tellPage({ kept: Object.assign(kept, changes) });
  temporary.disabled = Boolean(kept.chat);
}

function complain(error) {
  problem.textContent = [400, 429, 503].includes(error.status) ? error.message : form.dataset.failed;
  problem.hidden = false;
}

async function refresh() {
  const { chat } = kept;
  const content = chat ? await fragment("thread/", { headers: { "X-Chat": chat } }) : "";
  if (chat !== kept.chat) return;
  events?.close();
  keepingPlace(scroller, () => thread.replaceChildren(content));
  stop.hidden = !running();
  if (running()) follow(running());
}

function announce() {
  document.getElementById("announcer").textContent = thread.lastElementChild?.innerText ?? "";
}

function follow(article) {
  const [open, working] = [".open", ".working"].map((name) => article.querySelector(name));
  let text = "";
  // Markers are never shown here: the links come in a line of their own.
  const show = (now) => (open.textContent = (text = now).replace(/ ?(\[\d+\])+/g, ""));
  const handlers = {
    delta: (data) => show(text + data.text),
    block: (data) => (open.insertAdjacentHTML("beforebegin", data.html), show(data.open)),
    step: ({ searching }) => (working.textContent = working.dataset[searching ? "searching" : "thinking"]),
  };
  events = listen(`replies/${article.dataset.reply}/events/`, handlers, scroller, async (done) => {
    if (done) keepingPlace(scroller, () => (article.outerHTML = done.html));
    else await refresh().catch(complain);
    stop.hidden = !running();
    announce();
  });
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (!box.value.trim() || running() || box.readOnly) return;
  box.readOnly = problem.hidden = true;
  try {
    const sent = await (
      await post("send/", { text: box.value, ...(temporary.checked && { temporary: "" }) })
    ).json();
    if (sent.chat !== kept.chat) thread.replaceChildren(); // The earlier chat has been erased.
    keep({ chat: sent.chat, draft: (box.value = ""), temporary: temporary.checked });
    thread.insertAdjacentHTML("beforeend", sent.html);
    stop.hidden = false;
    follow(running());
    scroller.scrollTop = scroller.scrollHeight;
  } catch (error) {
    complain(error);
  }
  box.readOnly = false;
});
box.addEventListener("input", () => keep({ draft: box.value.slice(0, 8000) }));
box.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  form.requestSubmit();
});
temporary.addEventListener("change", () => keep({ temporary: temporary.checked }));
stop.addEventListener("click", () =>
  post(`replies/${running().dataset.reply}/stop/`).then(() => box.focus(), complain),
);

thread.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-rating]");
  if (!button || form.inert) return;
  const chosen = button.ariaPressed !== "true";
  try {
    await post(`replies/${button.closest(".reply").dataset.reply}/rate/`, {
      rating: chosen ? button.dataset.rating : 0,
    });
    for (const each of button.parentElement.querySelectorAll("[data-rating]"))
      each.ariaPressed = chosen && each === button;
  } catch (error) {
    complain(error);
  }
});

document.body.style.setProperty("--brand", document.body.dataset.colour);
document.body.style.setProperty("--ink", document.body.dataset.ink);

if (!form.inert) {
  document.getElementById("close").addEventListener("click", () => tellPage({ open: false }));
  document.addEventListener("keydown", ({ key }) => key === "Escape" && tellPage({ open: false }));
  document.getElementById("restart").addEventListener("click", () => {
    keep({ chat: undefined });
    refresh();
    box.focus();
  });
  addEventListener("focus", () => document.activeElement === document.body && box.focus());
  if (document.hasFocus()) box.focus();

  kept = JSON.parse(decodeURIComponent(location.hash.slice(1)) || "{}");
  [box.value, temporary.checked] = [kept.draft ?? "", Boolean(kept.temporary)];
  keep({});
  refresh().catch(complain);
}
