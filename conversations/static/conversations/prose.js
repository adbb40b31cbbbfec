// Draws a reply's text as it streams, from the server's HTML.
import { morphChildren } from "./morph.js";
import { withAutoScroll } from "./scrolling.js";

function parsed(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return [...template.content.childNodes];
}

// The handlers of the `block` and `preview` events.
export function streamInto(prose, scroller) {
  let settledNodes = 0;
  let finished = "";
  let open = "";
  let frame;

  function draw() {
    if (!prose.closest('[data-status="running"]')) return;
    const blocks = parsed(finished);
    withAutoScroll(scroller, () => morphChildren(prose, [...blocks, ...parsed(open)], settledNodes));
    settledNodes += blocks.length;
    finished = "";
  }

  // Once a frame, as a block and the start of the next come as two events.
  function drawSoon() {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(draw);
  }

  return {
    block: ({ html }) => {
      [finished, open] = [finished + html, ""];
      drawSoon();
    },
    preview: ({ drop, html }) => {
      open = open.slice(0, drop === null ? 0 : open.length - drop) + html;
      drawSoon();
    },
  };
}
