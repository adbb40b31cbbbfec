// The messages on the page. The server renders them; this puts them in place and follows running replies.
import { fragment, showTimes, toast } from "../citewell/api.js";
import { followReply, keepingPlace } from "./live.js";

export const thread = document.getElementById("thread");
const scroller = document.getElementById("scroller");
const followed = new WeakSet();
const latestRequest = new Map();
showTimes(thread);
const asPlaced = new Map([...thread.querySelectorAll(".exchange")].map((each) => [each.id, each.outerHTML]));

export const running = () => [...thread.querySelectorAll('.reply[data-status="running"]')];
export const scrollToEnd = () => (scroller.scrollTop = scroller.scrollHeight);

function place(exchange) {
  const shown = document.getElementById(exchange.id);
  // Left alone, it keeps what the reader has opened or selected in it.
  if (shown && asPlaced.get(exchange.id) === exchange.outerHTML && !shown.querySelector("[aria-busy]"))
    return;
  asPlaced.set(exchange.id, exchange.outerHTML);
  for (const reply of exchange.querySelectorAll('.reply[data-status="running"]')) {
    const live = document.getElementById(reply.id);
    if (followed.has(live)) reply.replaceWith(live);
  }
  if (shown) return shown.replaceWith(exchange);
  const later = [...thread.querySelectorAll(".exchange")].find(
    (each) => +each.dataset.at > +exchange.dataset.at,
  );
  thread.insertBefore(exchange, later ?? null);
  document.getElementById("welcome")?.remove();
}

export function placeAll(content) {
  showTimes(content);
  const waiting = Number(content.getElementById("waiting").value);
  Object.assign(document.getElementById("inbox-count"), { textContent: waiting, hidden: !waiting });
  keepingPlace(scroller, () => content.querySelectorAll(".exchange").forEach(place));
  followRunning();
}

export async function refresh(messageId) {
  const request = Symbol();
  latestRequest.set(messageId, request);
  try {
    const content = await fragment(`/messages/${messageId}/`);
    if (latestRequest.get(messageId) === request) placeAll(content);
  } catch (error) {
    // No reload for a 404: that would take away the text on the page, and the draft with it.
    if (error.status === 404) toast("This conversation has been deleted, or is no longer yours to see.");
    else if (error.status === 401) location.reload();
    else setTimeout(refresh, 2000, messageId);
  }
}

export async function showEarlier(button) {
  const content = await fragment(`/messages/${button.dataset.earlier}/?earlier`);
  const fromEnd = scroller.scrollHeight - scroller.scrollTop;
  showTimes(content);
  content.getElementById("waiting").remove();
  button.replaceWith(content);
  scroller.scrollTop = scroller.scrollHeight - fromEnd;
  followRunning();
}

export function followRunning() {
  document.getElementById("stop").hidden = !running().length;
  // A browser has about six connections to a server, so later replies wait their turn.
  for (const reply of running().slice(0, 3)) {
    if (followed.has(reply)) continue;
    followed.add(reply);
    const { message } = reply.closest(".exchange").dataset;
    followReply(reply, {
      scroller,
      onEnd: () => {
        followed.delete(reply);
        document.getElementById("announcer").textContent = `${reply.ariaLabel} has finished.`;
        refresh(message);
      },
    });
  }
}
