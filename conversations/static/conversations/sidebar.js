// The sidebar of every signed-in page: its list, its search, and the arrow keys that move through both.
import "./manage.js";
import { highlightMatch } from "./search.js";

const field = document.getElementById("find");

function moveFocus(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step || event.isComposing) return;
  const stops = event.target.closest("#row-menu")
    ? [...document.querySelectorAll("#row-menu > :not([hidden])")]
    : [field, ...document.querySelectorAll(".conversations:not([hidden]) .row")];
  const place = stops.indexOf(event.target.closest("li")?.querySelector(".row") ?? event.target);
  if (place < 0) return;
  event.preventDefault();
  stops[place + step]?.focus();
}

document.getElementById("sidebar").addEventListener("keydown", moveFocus);
// A file's text. The chat page does this itself, once it has loaded the message.
highlightMatch(document.querySelector(".page > .card"));
