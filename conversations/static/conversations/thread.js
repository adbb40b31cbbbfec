// The messages on the page. The server renders them; this puts them in place and follows running replies.
import { api, fetchFragment, formatTimes, toast } from "../core/api.js";
import { followReply } from "./live.js";
import { withAutoScroll } from "./scrolling.js";

export const thread = document.getElementById("thread");
const scroller = document.getElementById("scroller");
const followed = new WeakSet();
const latestRequest = new Map();
formatTimes(thread);
const renderedHtml = new Map(
  [...thread.querySelectorAll(".exchange")].map((each) => [each.id, each.outerHTML]),
);

export const runningReplies = () => [...thread.querySelectorAll('.reply[data-status="running"]')];
export const scrollToEnd = () => (scroller.scrollTop = scroller.scrollHeight);

function renderExchange(exchange) {
  const existing = document.getElementById(exchange.id);
  // Skip an unchanged exchange: replacing it would lose what the reader has opened or selected in it.
  const isUnchanged = renderedHtml.get(exchange.id) === exchange.outerHTML;
  if (existing && isUnchanged && !existing.querySelector("[aria-busy]")) return;
  renderedHtml.set(exchange.id, exchange.outerHTML);
  for (const reply of exchange.querySelectorAll('.reply[data-status="running"]')) {
    const live = document.getElementById(reply.id);
    if (followed.has(live)) reply.replaceWith(live);
  }
  // What is being edited, or updates itself, stays until its state changes.
  for (const fresh of exchange.querySelectorAll("[data-keep]")) {
    const kept = document.getElementById(fresh.id);
    if (kept?.dataset.keep === fresh.dataset.keep) fresh.replaceWith(kept);
  }
  for (const open of existing?.querySelectorAll(".reply > details[open]") ?? []) {
    exchange.querySelector(`#${open.parentNode.id} > .${open.classList[0]}`)?.setAttribute("open", "");
  }
  if (existing) {
    exchange.querySelector(".version").ariaExpanded = existing.querySelector(".version").ariaExpanded;
    return existing.replaceWith(exchange);
  }
  const later = [...thread.querySelectorAll(".exchange")].find(
    (each) => +each.dataset.at > +exchange.dataset.at,
  );
  thread.insertBefore(exchange, later ?? null);
  document.getElementById("welcome")?.remove();
}

export function renderExchanges(content) {
  formatTimes(content);
  const waiting = Number(content.getElementById("waiting").value);
  Object.assign(document.getElementById("inbox-count"), { textContent: waiting, hidden: !waiting });
  document.getElementById("searches-left").replaceWith(content.getElementById("searches-left"));
  const focused = document.activeElement;
  withAutoScroll(scroller, () => content.querySelectorAll(".exchange").forEach(renderExchange));
  if (focused?.isConnected) focused.focus({ preventScroll: true });
  thread.dispatchEvent(new Event("rendered"));
  followRunning();
}

export async function refreshMessage(messageId) {
  const request = Symbol();
  latestRequest.set(messageId, request);
  try {
    const content = await fetchFragment(`/messages/${messageId}/`);
    if (latestRequest.get(messageId) === request) renderExchanges(content);
  } catch (error) {
    // Do not reload on a 404: the reader would lose the messages on the page and their draft.
    if (error.status === 404) toast("This conversation has been deleted, or is no longer yours to see.");
    else if (error.status === 401) location.reload();
    else setTimeout(refreshMessage, 2000, messageId);
  }
}

export async function showEarlier(button) {
  const content = await fetchFragment(`/messages/${button.dataset.earlier}/?earlier`);
  const fromEnd = scroller.scrollHeight - scroller.scrollTop;
  formatTimes(content);
  for (const id of ["waiting", "searches-left"]) content.getElementById(id).remove();
  button.replaceWith(content);
  scroller.scrollTop = scroller.scrollHeight - fromEnd;
  followRunning();
}

// Replaced messages that follow one another fold and unfold together.
export function showVersion(exchange, isShown) {
  while (exchange.previousElementSibling?.matches(".replaced")) exchange = exchange.previousElementSibling;
  for (; exchange?.matches(".replaced"); exchange = exchange.nextElementSibling) {
    exchange.querySelector(".version").ariaExpanded = isShown;
  }
}

// Shows a message or a reply, however far back it is.
export async function goTo(id) {
  while (!document.getElementById(id) && thread.querySelector(".earlier")) {
    await showEarlier(thread.querySelector(".earlier"));
  }
  const target = document.getElementById(id);
  if (target?.closest(".replaced")) showVersion(target.closest(".replaced"), true);
  target?.closest("details")?.setAttribute("open", "");
  target?.scrollIntoView();
}

// A check ends some seconds after its reply's stream has. Asking for the reply costs less than rendering it.
async function followCheck(article) {
  followed.add(article);
  for (let wait = 700; article.isConnected; wait = Math.min(wait * 1.3, 5000)) {
    await new Promise((resume) => setTimeout(resume, wait));
    const reply = await api("GET", `replies/${article.dataset.reply}/`).catch((error) => error);
    if (reply instanceof Error && (reply.status ?? 500) >= 500) continue;
    if (reply.check === "pending" || reply.recheck?.status === "pending") continue;
    await refreshMessage(article.closest(".exchange").dataset.message);
    document.getElementById("announcer").textContent = document.querySelector(
      `#${article.id} .checks summary`,
    )?.textContent;
    return;
  }
}

export function followRunning() {
  for (const reply of thread.querySelectorAll(".reply[data-checking]"))
    if (!followed.has(reply)) followCheck(reply);
  document.getElementById("stop").hidden = !runningReplies().length;
  // Follow at most three replies at once: a browser allows about six connections to one server.
  for (const reply of runningReplies().slice(0, 3)) {
    if (followed.has(reply)) continue;
    followed.add(reply);
    const { message } = reply.closest(".exchange").dataset;
    followReply(reply, {
      scroller,
      onEnd: () => {
        followed.delete(reply);
        document.getElementById("announcer").textContent = `${reply.ariaLabel} has finished.`;
        refreshMessage(message);
      },
    });
  }
}
