// Draws a reply's text as it streams, from the server's HTML.
import { withAutoScroll } from "./scrolling.js";

function parsed(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return [...template.content.childNodes];
}

// Changes only what differs, so that a marker can be clicked, and text selected, while more arrives.
function morph(parent, wanted, from = 0) {
  const shown = [...parent.childNodes].slice(from).filter((node) => node.id !== "passage");
  wanted.forEach((node, index) => {
    const old = shown[index];
    if (!old) return parent.append(node);
    if (old.isEqualNode(node)) return;
    if (old.nodeName !== node.nodeName || old.className !== node.className || old.href !== node.href) {
      old.replaceWith(node);
    } else if (node.nodeType !== Node.TEXT_NODE) {
      morph(old, [...node.childNodes]);
    } else if (node.data.startsWith(old.data)) {
      old.appendData(node.data.slice(old.length));
    } else {
      old.data = node.data;
    }
  });
  for (const old of shown.slice(wanted.length)) old.remove();
}

// The handlers of the `block` and `preview` events.
export function streamInto(prose, scroller) {
  let settledNodes = 0;
  let finished = "";
  let open = "";
  let frame;

  function draw() {
    const blocks = parsed(finished);
    withAutoScroll(scroller, () => morph(prose, [...blocks, ...parsed(open)], settledNodes));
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
