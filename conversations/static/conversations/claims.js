// The passage behind a citation, shown when its marker is hovered, focused or tapped.
import { element } from "../core/api.js";
import "./copy.js";

let preview = null;
let hideTimer;

// The server's offsets count code points, while JavaScript strings are indexed by UTF-16 unit.
function highlightedPassage({ passage, marks }) {
  const characters = [...passage];
  const slice = (start, end) => characters.slice(start, end).join("");
  const parts = [];
  let offset = 0;
  for (const [start, end] of marks) {
    parts.push(slice(offset, start), element("mark", {}, slice(start, end)));
    offset = end;
  }
  return [...parts, slice(offset)];
}

const line = (className, ...content) => element("span", { className }, ...content);

function* evidence(claim, source) {
  const isAmiss = ["partly", "unsupported"].includes(claim.state) || claim.now === "missing";
  const stillThere = claim.now === "present" ? " The quotation is still on the page." : "";
  yield line(isAmiss ? "note" : "help", claim.finding + stillThere);
  if (!claim.passage) return;
  if (claim.passage_source !== source.number) {
    yield line("help", `The closest passage is in source ${claim.passage_source}:`);
  }
  yield element("q", { dir: "auto" }, ...highlightedPassage(claim));
}

function buildPreview(marker) {
  const { claims, sources } = marker.closest("[data-sources]").dataset;
  // There are none while the reply streams.
  const claim = claims && JSON.parse(claims)[marker.dataset.claim];
  const source = JSON.parse(sources)[(marker.dataset.source ?? marker.textContent) - 1];
  const href = marker.href ?? marker.dataset.href;
  const title = marker.dataset.page ? `${source.title}, p. ${marker.dataset.page}` : source.title;
  const parts = [line("help", source.origin), element("b", {}, title)];
  if (claim) parts.push(...evidence(claim, source));
  if (href) {
    const link = { href, target: "_blank", rel: "noopener noreferrer" };
    parts.push(element("a", link, "Open the page"));
  }
  const reply = marker.closest("[data-reply]")?.dataset.reply;
  if (claim && source.snapshot && reply) {
    const kept = `/replies/${reply}/sources/${source.number}/?claim=${marker.dataset.claim}`;
    parts.push(element("a", { href: kept, target: "_blank" }, "View as read"));
  }
  return element("span", { className: "passage", id: "passage", role: "note" }, ...parts);
}

function show(marker) {
  clearTimeout(hideTimer);
  if (preview?.marker === marker) return;
  hide();
  const box = buildPreview(marker);
  marker.after(box); // Right after the marker, so that Tab moves to the preview's link.
  marker.setAttribute("aria-describedby", box.id);
  preview = { marker, box };
  positionPreview();
}

function positionPreview() {
  if (!preview) return;
  const { left, top, bottom } = preview.marker.getBoundingClientRect();
  const { offsetWidth: width, offsetHeight: height, style } = preview.box;
  style.left = `${Math.max(8, Math.min(left - 30, innerWidth - width - 8))}px`;
  style.top = `${bottom + height + 12 < innerHeight ? bottom + 6 : Math.max(8, top - height - 6)}px`;
}

function hide() {
  const previous = preview;
  preview = null;
  previous?.marker.removeAttribute("aria-describedby");
  previous?.box.remove();
}

const markerAt = (target) => target.closest?.("[data-sources] :is(.cite, [data-claim])");
const isInside = (target) => preview?.box.contains(target);
let usedTouch = false;

document.addEventListener("pointerdown", ({ pointerType }) => (usedTouch = pointerType !== "mouse"));
document.addEventListener("pointerover", ({ target, pointerType }) => {
  if (pointerType !== "mouse") return;
  clearTimeout(hideTimer);
  // Not for a table's cells, where the pointer is always on one.
  if (markerAt(target)?.matches(".cite")) {
    show(markerAt(target));
  } else if (preview && !isInside(target) && document.activeElement !== preview.marker) {
    hideTimer = setTimeout(hide, 250);
  }
});
document.addEventListener("focusin", ({ target }) => {
  if (markerAt(target)) show(target);
  else if (!isInside(target)) hide();
});
document.addEventListener("click", (event) => {
  const marker = markerAt(event.target);
  if (marker) {
    // A tap shows the preview instead of following the link. The preview has a link of its own.
    if (usedTouch) event.preventDefault();
    show(marker);
  } else if (!isInside(event.target)) {
    hide();
  }
});
document.addEventListener("keydown", ({ key }) => {
  usedTouch = false;
  if (key !== "Escape" || !preview) return;
  if (isInside(document.activeElement)) preview.marker.focus();
  hide();
});
document.addEventListener("scroll", positionPreview, true);
addEventListener("resize", positionPreview);
