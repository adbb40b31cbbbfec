// A study's card in the thread: its buttons, its progress, and the dialog that shows one step.
import { followReply } from "../conversations/live.js";
import { morphChildren } from "../conversations/morph.js";
import { refreshMessage, thread } from "../conversations/thread.js";
import { api, fetchFragment, formatTimes, toast } from "../core/api.js";
import "./plan.js";

const messageOf = (card) => card.closest(".exchange").dataset.message;

async function update(card) {
  const fresh = (await fetchFragment(`/studies/${card.dataset.study}/card/`)).querySelector(".study");
  if (!card.isConnected) return;
  if (fresh.dataset.state === card.dataset.state) return morphChildren(card, [...fresh.childNodes]);
  await refreshMessage(messageOf(card));
}

async function followActive() {
  const started = performance.now();
  for (const card of document.hidden ? [] : thread.querySelectorAll(".study[data-active]")) {
    await update(card).catch(({ status }) => status === 404 && card.closest(".exchange")?.remove());
  }
  // A large table takes longer to render, and is asked for less often.
  setTimeout(followActive, Math.min(1000 + 15 * (performance.now() - started), 8000));
}

async function openStep(url, dialog) {
  const fresh = (await fetchFragment(url)).querySelector("dialog");
  formatTimes(fresh);
  if (dialog) dialog.lastElementChild.replaceWith(fresh.lastElementChild);
  else document.body.appendChild((dialog = fresh)).showModal();
  const running = dialog.querySelector('.reply[data-status="running"]');
  const onEnd = () => dialog.open && openStep(url, dialog).catch(() => {});
  const events = running && followReply(running, { scroller: dialog, onEnd });
  dialog.onclose = () => {
    events?.close();
    dialog.remove();
  };
}

async function handleButton(card, { dataset }) {
  const { study } = card.dataset;
  if (dataset.step) return openStep(`/studies/${study}/steps/${dataset.step}/`);
  if (dataset.do) {
    const message = messageOf(card);
    await api("POST", `studies/${study}/${dataset.do}/`);
    await refreshMessage(message);
    document.getElementById(card.id)?.querySelector(".buttons button")?.focus({ preventScroll: true });
  }
}

thread.addEventListener("click", ({ target }) => {
  const button = target.closest(".study button");
  if (button) handleButton(button.closest(".study"), button).catch((error) => toast(error.message));
});

const states = new Map();
thread.addEventListener("rendered", () => {
  for (const { id, ariaLabel, dataset } of thread.querySelectorAll(".study")) {
    const isNews = states.has(id) && states.get(id) !== dataset.state;
    if (isNews) document.getElementById("announcer").textContent = `${ariaLabel}: ${dataset.state}.`;
    states.set(id, dataset.state);
  }
});

followActive();
