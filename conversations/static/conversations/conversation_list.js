// The sidebar's conversations: grouped by date, and kept up to date without a connection of their own.
import { element, fetchFragment, toast } from "../core/api.js";

const REFRESH_SECONDS = 20;
const RECENT_DAYS = [
  [0, "Today"],
  [1, "Yesterday"],
  [7, "Previous 7 days"],
  [30, "Previous 30 days"],
];

export const list = document.getElementById("conversations");
const otherTabs = new BroadcastChannel("conversations");
let latestRequest;

const rowsOf = (root) => [...root.querySelectorAll("li[data-id]")];
export const rowOf = (id) => list.querySelector(`li[data-id="${id}"]`);

function headingFor(date) {
  const now = new Date();
  const startOfDay = (daysAgo) => new Date(now.getFullYear(), now.getMonth(), now.getDate() - daysAgo);
  const recent = RECENT_DAYS.find(([daysAgo]) => date >= startOfDay(daysAgo));
  return recent?.[1] ?? date.toLocaleDateString("en", { month: "long", year: "numeric" });
}

function markCurrentPage() {
  for (const link of document.querySelectorAll(".sidebar a.row:not(#found a)")) {
    const isCurrent = link.pathname !== "/" && location.pathname.startsWith(link.pathname);
    link.ariaCurrent = isCurrent ? "page" : null;
  }
}

const signature = (item) => JSON.stringify(item.dataset) + item.textContent;

// Items that are unchanged stay where they are, and so keep the focus, or a click that has begun.
function show(rows, last) {
  const items = [];
  let heading;
  for (const row of rows) {
    const own = headingFor(new Date(row.dataset.at * 1000));
    if (own !== heading) items.push(element("li", { className: "day" }, element("h2", {}, (heading = own))));
    items.push(row);
  }
  if (last) items.push(last);

  const focused = list.contains(document.activeElement) ? document.activeElement : null;
  const shown = new Map([...list.children].map((item) => [signature(item), item]));
  const wanted = new Set(items.map((item) => shown.get(signature(item)) ?? item));
  for (const item of [...list.children]) if (!wanted.has(item)) item.remove();
  [...wanted].forEach((item, place) => {
    if (list.children[place] !== item) list.insertBefore(item, list.children[place] ?? null);
  });
  if (focused && focused !== document.activeElement) {
    rowOf(focused.closest("li").dataset.id)?.querySelector(focused.tagName).focus();
  }
  markCurrentPage();
}

// Fetches the newest page again. Older rows that the reader has asked for stay below it.
async function refresh() {
  const request = (latestRequest = Symbol());
  const page = await fetchFragment("/c/").catch(() => null);
  if (!page || request !== latestRequest) return;
  const rows = rowsOf(page);
  const ids = new Set(rows.map((row) => row.dataset.id));
  const shown = rowsOf(list);
  const place = shown.findIndex(
    (row) => page.querySelector(".more") && signature(row) === signature(rows.at(-1)),
  );
  const older = place < 0 ? [] : shown.slice(place + 1).filter((row) => !ids.has(row.dataset.id));
  show([...rows, ...older], (older.length ? list : page).querySelector(".more, .none"));
}

async function showOlder() {
  const page = await fetchFragment(`/c/?skip=${rowsOf(list).length}`);
  const older = rowsOf(page).filter((row) => !rowOf(row.dataset.id));
  show([...rowsOf(list), ...older], page.querySelector(".more"));
  older[0]?.querySelector("a").focus();
}

function catchUp(deletedId) {
  rowOf(deletedId)?.remove();
  if (!document.hidden) return refresh();
}

export const tellOtherTabs = (deletedId) => otherTabs.postMessage(deletedId);

// Call it after changing a conversation.
export function announceChange(deletedId) {
  tellOtherTabs(deletedId);
  return catchUp(deletedId);
}

list.addEventListener("click", ({ target }) => {
  if (target.closest(".more")) showOlder().catch((error) => toast(error.message));
});
otherTabs.addEventListener("message", ({ data }) => catchUp(data));
document.addEventListener("visibilitychange", () => catchUp());
setInterval(catchUp, REFRESH_SECONDS * 1000);
show(rowsOf(list), list.querySelector(".more, .none"));
