// Follows the end of a growing thread, until the reader scrolls up.

const GLIDE_MS = 700;
const states = new WeakMap();
const distanceToEnd = (scroller) => scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight;

function isFollowing(scroller, state) {
  // Any move upwards counts. One notch of a wheel is less than the thread grows in a moment.
  if (distanceToEnd(scroller) < 4) state.hasLeft = false;
  else if (scroller.scrollTop < state.position - 1) state.hasLeft = true;
  return !state.hasLeft && (distanceToEnd(scroller) < 60 || performance.now() < state.glidesUntil);
}

// `gently` is for what appears all at once, such as the end of a reply.
export function withAutoScroll(scroller, change, { gently = false } = {}) {
  if (!states.has(scroller)) states.set(scroller, { position: 0, glidesUntil: 0 });
  const state = states.get(scroller);
  const follows = isFollowing(scroller, state);
  change();
  if (follows) {
    const glides = gently && !matchMedia("(prefers-reduced-motion: reduce)").matches;
    scroller.scrollTo({ top: scroller.scrollHeight, behavior: glides ? "smooth" : "instant" });
    state.glidesUntil = glides ? performance.now() + GLIDE_MS : 0;
  }
  state.position = scroller.scrollTop;
}
