// Follows the end of a growing thread, until the reader scrolls up.

const lastPosition = new WeakMap();
const hasLeft = new WeakSet();
const distanceToEnd = (scroller) => scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight;

function isFollowing(scroller) {
  // Any move upwards counts. One notch of a wheel is less than the thread grows in a moment.
  if (distanceToEnd(scroller) < 4) hasLeft.delete(scroller);
  else if (scroller.scrollTop < (lastPosition.get(scroller) ?? 0) - 1) hasLeft.add(scroller);
  return !hasLeft.has(scroller) && distanceToEnd(scroller) < 60;
}

// The browser keeps the reader's place too, but loses it when the element there is replaced.
function holdPlace(scroller) {
  const top = (element) => element.getBoundingClientRect().top;
  const isInView = (prose) => prose.getBoundingClientRect().bottom > top(scroller);
  const prose = [...scroller.querySelectorAll("[data-reply] > .prose")].find(isInView);
  if (!prose) return () => {};
  const [before, selector] = [top(prose), `[data-reply="${prose.parentNode.dataset.reply}"] > .prose`];
  return () => {
    const replacement = !prose.isConnected && scroller.querySelector(selector);
    if (replacement) scroller.scrollTop += top(replacement) - before;
  };
}

export function withAutoScroll(scroller, change) {
  const restore = isFollowing(scroller)
    ? () => (scroller.scrollTop = scroller.scrollHeight)
    : holdPlace(scroller);
  change();
  restore();
  lastPosition.set(scroller, scroller.scrollTop);
}
