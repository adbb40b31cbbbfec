// Makes what is on the page like the server's newer HTML, changing only what differs. So the reader keeps their
// focus, their selection and whatever they have opened or scrolled.

// These are the reader's, or a script's.
const isOwnAttribute = (name) => ["open", "aria-expanded", "aria-describedby"].includes(name);
const keyOf = (node) => `${node.nodeName} ${node.id} ${node.classList?.[0]} ${node.dataset?.keep}`;

// `from` is how many of the parent's first children are settled.
export function morphChildren(parent, wanted, from = 0) {
  const shown = [...parent.childNodes].slice(from).filter((node) => node.id !== "passage");
  let next = 0;
  for (const node of wanted) {
    const at = placeOf(node, shown, next);
    if (at < 0) {
      parent.insertBefore(node, shown[next] ?? null);
      continue;
    }
    for (; next < at; next++) shown[next].remove();
    morph(shown[next++], node);
  }
  for (const old of shown.slice(next)) old.remove();
}

function placeOf(node, shown, next) {
  const end = Math.min(shown.length, next + (node.nodeType === Node.ELEMENT_NODE ? 8 : 1));
  for (let at = next; at < end; at++) if (keyOf(shown[at]) === keyOf(node)) return at;
  return -1;
}

// An element with data-keep looks after itself until that value changes.
export function morph(old, fresh) {
  if (old.dataset?.keep || old.isEqualNode(fresh)) return;
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (fresh.data.startsWith(old.data)) old.appendData(fresh.data.slice(old.length));
    else old.data = fresh.data;
    return;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (isOwnAttribute(name) || old.getAttribute(name) === fresh.getAttribute(name)) continue;
    if (fresh.hasAttribute(name)) old.setAttribute(name, fresh.getAttribute(name));
    else old.removeAttribute(name);
  }
  morphChildren(old, [...fresh.childNodes]);
}

// The marks of a check cut a text into new nodes, so a selection in it is found again by its offsets.
export function keepingSelection(change) {
  const selection = getSelection();
  const prose = !selection.isCollapsed && selection.anchorNode.parentElement?.closest(".prose");
  if (!prose || !prose.contains(selection.focusNode)) return change();
  const { anchorNode, anchorOffset, focusNode, focusOffset } = selection;
  const offsets = [offsetIn(prose, anchorNode, anchorOffset), offsetIn(prose, focusNode, focusOffset)];
  const text = selection.toString();
  change();
  const ends = selection.toString() === text ? [] : offsets.map((offset) => pointIn(prose, offset));
  if (ends[0] && ends[1]) selection.setBaseAndExtent(...ends.flat());
}

function offsetIn(root, node, offset) {
  const range = new Range();
  range.setStart(root, 0);
  range.setEnd(node, offset);
  return range.toString().length;
}

function pointIn(root, offset) {
  const texts = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  for (let text; (text = texts.nextNode()); offset -= text.length) {
    if (offset <= text.length) return [text, offset];
  }
}
