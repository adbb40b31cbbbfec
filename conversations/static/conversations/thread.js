// The messages on the page. The server renders them; this puts them in place and follows running replies.
import { api, fetchFragment, formatTimes, toast } from "../core/api.js";
import { followReply } from "./live.js";
import { keepingSelection, morph } from "./morph.js";
import { withAutoScroll } from "./scrolling.js";

export const thread = document.getElementById("thread");
const scroller = document.getElementById("scroller");
// The stream of each running reply that is followed, and the replies whose check is.
const streams = new WeakMap();
const checked = new WeakSet();
const latestRequest = new Map();
formatTimes(thread);
const renderedHtml = new Map(
  [...thread.querySelectorAll(".exchange")].map((each) => [each.id, each.outerHTML]),
);

export const runningReplies = () => [...thread.querySelectorAll('.reply[data-status="running"]')];
export const scrollToEnd = () => (scroller.scrollTop = scroller.scrollHeight);

function stopFollowing(reply) {
  streams.get(reply)?.close();
  if (streams.delete(reply))
    document.getElementById("announcer").textContent = `${reply.ariaLabel} has finished.`;
  delete reply.dataset.keep;
}

function renderExchange(exchange) {
  const existing = document.getElementById(exchange.id);
  // Skip an unchanged exchange: a script may have added a note to it.
  const isUnchanged = renderedHtml.get(exchange.id) === exchange.outerHTML;
  if (existing && isUnchanged && !existing.querySelector("[aria-busy]")) return;
  renderedHtml.set(exchange.id, exchange.outerHTML);
  for (const live of existing?.querySelectorAll(".reply[aria-busy]") ?? []) {
    const fresh = exchange.querySelector(`#${live.id}`);
    if (fresh?.dataset.status !== "running") stopFollowing(live);
    else if (streams.has(live)) fresh.dataset.keep = live.dataset.keep;
  }
  if (existing) return morph(existing, exchange);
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
  const render = () => content.querySelectorAll(".exchange").forEach(renderExchange);
  withAutoScroll(scroller, () => keepingSelection(render), { gently: true });
  markVersions();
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
  markVersions();
  scroller.scrollTop = scroller.scrollHeight - fromEnd;
  followRunning();
}

// The messages that one edit replaced fold and unfold together, under the first.
export function markVersions() {
  for (const exchange of thread.querySelectorAll(".replaced")) {
    const follows = exchange.previousElementSibling?.dataset.replaced === exchange.dataset.replaced;
    exchange.classList.toggle("follows", follows);
  }
}

export function showVersion({ dataset }, isShown) {
  for (const toggle of thread.querySelectorAll(`[data-replaced="${dataset.replaced}"] > .version`)) {
    toggle.ariaExpanded = isShown;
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
  checked.add(article);
  for (let wait = 700; article.isConnected; wait = Math.min(wait * 1.3, 5000)) {
    await new Promise((resume) => setTimeout(resume, wait));
    const reply = await api("GET", `replies/${article.dataset.reply}/`).catch((error) => error);
    if (reply instanceof Error && (reply.status ?? 500) >= 500) continue;
    if (reply.check === "pending" || reply.recheck?.status === "pending") continue;
    checked.delete(article);
    if (article.isConnected) await refreshMessage(article.closest(".exchange").dataset.message);
    document.getElementById("announcer").textContent = document.querySelector(
      `#${article.id} .checks summary`,
    )?.textContent;
    return;
  }
}

export function followRunning() {
  for (const reply of thread.querySelectorAll(".reply[data-checking]"))
    if (!checked.has(reply)) followCheck(reply);
  document.getElementById("stop").hidden = !runningReplies().length;
  // Follow at most three replies at once: a browser allows about six connections to one server.
  for (const reply of runningReplies().slice(0, 3)) {
    if (streams.has(reply)) continue;
    const { message } = reply.closest(".exchange").dataset;
    const onEnd = () => {
      stopFollowing(reply);
      refreshMessage(message);
    };
    reply.dataset.keep = "streaming";
    streams.set(reply, followReply(reply, { scroller, onEnd }));
  }
}

markVersions();
