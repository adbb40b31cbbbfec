// The passage behind a citation, shown when its marker is hovered, focused or tapped.
import { element } from "../citewell/api.js";

let shown = null;
let closing;

// The server counts in code points, and JavaScript's strings do not.
function withMarks({ passage, marks }) {
  const characters = [...passage];
  let at = 0;
  const take = (end) => characters.slice(at, (at = end)).join("");
  return [
    ...marks.flatMap(([start, end]) => [take(start), element("mark", {}, take(end))]),
    take(characters.length),
  ];
}

function card(marker) {
  const { claims, sources } = marker.closest(".prose").dataset;
  const claim = JSON.parse(claims)[marker.dataset.claim];
  const source = JSON.parse(sources)[marker.textContent - 1];
  const line = (className, ...content) => element("span", { className }, ...content);
  const parts = [line("help", source.site || "Own knowledge"), element("b", {}, source.title)];
  if (claim.support === "doubtful") parts.push(line("note", `The source may not say this. ${claim.reason}`));
  if (claim.passage) {
    if (claim.passage_source !== source.number)
      parts.push(line("help", `The closest passage is in source ${claim.passage_source}:`));
    parts.push(element("q", { dir: "auto" }, ...withMarks(claim)));
  }
  if (marker.href)
    parts.push(
      element("a", { href: marker.href, target: "_blank", rel: "noopener noreferrer" }, "Open the page"),
    );
  return element("span", { className: "passage", id: "passage", role: "note" }, ...parts);
}

function show(marker) {
  clearTimeout(closing);
  if (shown?.marker === marker) return;
  hide();
  const box = card(marker);
  marker.after(box); // So that Tab goes on to its link.
  marker.setAttribute("aria-describedby", box.id);
  shown = { marker, box };
  place();
}

function place() {
  if (!shown) return;
  const { left, top, bottom } = shown.marker.getBoundingClientRect();
  const { offsetWidth: width, offsetHeight: height, style } = shown.box;
  style.left = `${Math.max(8, Math.min(left - 30, innerWidth - width - 8))}px`;
  style.top = `${bottom + height + 12 < innerHeight ? bottom + 6 : Math.max(8, top - height - 6)}px`;
}

function hide() {
  const was = shown;
  shown = null;
  was?.marker.removeAttribute("aria-describedby");
  was?.box.remove();
}

const markerAt = (target) => target.closest?.(".cite[data-claim]");
const isInside = (target) => shown?.box.contains(target);
let touched = false;

document.addEventListener("pointerdown", ({ pointerType }) => (touched = pointerType !== "mouse"));
document.addEventListener("pointerover", ({ target, pointerType }) => {
  if (pointerType !== "mouse") return;
  clearTimeout(closing);
  if (markerAt(target)) show(markerAt(target));
  else if (shown && !isInside(target) && document.activeElement !== shown.marker)
    closing = setTimeout(hide, 250);
});
document.addEventListener("focusin", ({ target }) =>
  markerAt(target) ? show(target) : isInside(target) || hide(),
);
document.addEventListener("click", (event) => {
  const marker = markerAt(event.target);
  if (!marker) return isInside(event.target) || hide();
  if (touched) event.preventDefault(); // A tap reads the passage. The link in it opens the page.
  show(marker);
});
document.addEventListener("keydown", ({ key }) => {
  touched = false;
  if (key !== "Escape" || !shown) return;
  if (isInside(document.activeElement)) shown.marker.focus();
  hide();
});
document.addEventListener("scroll", place, true);
addEventListener("resize", place);
