// Citewell's widget: a button that opens the chat in a frame.
(() => {
  const options = {{ options|safe }};
  const address = new URL(options.frame, document.currentScript.src);
  if (!options.origins.includes(location.origin)) {
    return console.warn(`Citewell: ${location.origin} is not one of the sites listed for this widget.`);
  }

  // The frame may have no storage of its own, so this page keeps the chat while the visitor moves about.
  const key = `citewell:${options.frame}`;
  let state = {};
  function remember(changes) {
    Object.assign(state, changes);
    try {
      sessionStorage.setItem(key, JSON.stringify(state));
    } catch {}
  }

  const corner = "position:fixed;z-index:2147483000;border:0;box-shadow:0 6px 28px #0004;";
  const button = document.createElement("button");
  button.type = "button";
  button.ariaLabel = button.title = options.label;
  button.style.cssText = `${corner}right:20px;bottom:20px;width:56px;height:56px;margin:0;padding:14px;box-sizing:border-box;border-radius:50%;cursor:pointer;background:${options.colour}`;
  const draw = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const icon = button.appendChild(draw("svg"));
  icon.setAttribute("viewBox", "0 0 24 24");
  icon.ariaHidden = true;
  const bubble = icon.appendChild(draw("path"));
  bubble.setAttribute("d", "M5 3h14a3 3 0 0 1 3 3v9a3 3 0 0 1-3 3h-8l-5 4v-4H5a3 3 0 0 1-3-3V6a3 3 0 0 1 3-3z");
  bubble.setAttribute("fill", options.ink);

  const phone = matchMedia("(max-width: 480px)");
  let frame, ready, clicked;
  function discardFrame() {
    frame?.remove();
    frame = ready = null;
  }
  function show() {
    if (state.open && !frame) {
      frame = document.createElement("iframe");
      frame.title = options.label;
      frame.src = `${address}#${encodeURIComponent(JSON.stringify(state.kept ?? {}))}`;
      document.body.append(frame);
    }
    const size = phone.matches
      ? "inset:0;width:100%;height:100%"
      : "right:20px;bottom:20px;width:390px;height:min(620px,100vh - 40px);border-radius:16px";
    // A frame that failed to load has no Close button, so it must never cover the page.
    const open = state.open && ready;
    if (frame) frame.style.cssText = `${corner}${size};visibility:${open ? "visible" : "hidden"}`;
    button.style.display = open ? "none" : "block";
    if (open && clicked) {
      clicked = false;
      frame.focus();
    }
  }

  button.addEventListener("click", () => {
    if (!ready) discardFrame();
    clicked = true;
    remember({ open: true });
    show();
  });
  addEventListener("message", ({ source, origin, data }) => {
    if (!frame || source !== frame.contentWindow || origin !== address.origin) return;
    ready = true;
    remember(data);
    show();
    if (data.open === false) button.focus();
  });
  phone.addEventListener("change", show);

  function start() {
    try {
      state = JSON.parse(sessionStorage.getItem(key)) ?? {};
    } catch {}
    discardFrame();
    document.body.append(button);
    show();
  }
  // Back and Forward bring a page back as it was left, but the chat has moved on since.
  addEventListener("pageshow", ({ persisted }) => persisted && start());
  document.body ? start() : addEventListener("DOMContentLoaded", start);
})();
