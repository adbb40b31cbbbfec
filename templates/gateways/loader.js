// Citewell's widget: a button that opens the chat in a frame.
(() => {
  const options = JSON.parse("{{ options|escapejs }}");
  const address = new URL(options.frame, document.currentScript.src);
  if (!options.origins.includes(location.origin)) {
    return console.warn(`Citewell: ${location.origin} is not one of the sites listed for this widget.`);
  }

  // The iframe may be denied storage, so the host page stores the chat's state between page loads.
  const key = `citewell:${options.frame}`;
  let state = {};
  function saveState(changes) {
    Object.assign(state, changes);
    try {
      sessionStorage.setItem(key, JSON.stringify(state));
    } catch {}
  }

  const sharedStyle =
    "position:fixed;z-index:2147483000;border:0;box-shadow:0 6px 28px #0004;transform-origin:100% 100%;";
  const button = document.createElement("button");
  button.type = "button";
  button.ariaLabel = button.title = options.label;
  button.style.cssText =
    `${sharedStyle}width:56px;height:56px;margin:0;padding:14px;` +
    `box-sizing:border-box;border-radius:50%;cursor:pointer;background:${options.colour}`;
  const svgElement = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const icon = button.appendChild(svgElement("svg"));
  icon.setAttribute("viewBox", "0 0 24 24");
  icon.ariaHidden = true;
  const bubble = icon.appendChild(svgElement("path"));
  bubble.setAttribute(
    "d",
    "M5 3h14a3 3 0 0 1 3 3v9a3 3 0 0 1-3 3h-8l-5 4v-4H5a3 3 0 0 1-3-3V6a3 3 0 0 1 3-3z",
  );
  bubble.setAttribute("fill", options.ink);

  const note = document.createElement("div");
  note.role = "alert";
  note.textContent = options.unavailable;
  note.style.cssText =
    `${sharedStyle}padding:8px 14px;border-radius:8px;` +
    `font:15px/1.5 system-ui,sans-serif;background:${options.colour};color:${options.ink}`;

  let frame, ready, clicked;
  function discardFrame() {
    frame?.remove();
    note.remove();
    frame = ready = null;
  }
  // This script outlives unpublishing, in open pages and in the cache. The frame then never reports.
  function checkFrame(loaded) {
    if (loaded !== frame || ready) return;
    saveState({ open: false });
    document.body.append(note);
    setTimeout(() => note.remove(), 8000);
  }
  function render() {
    if (state.open && !frame) {
      frame = document.createElement("iframe");
      frame.title = options.label;
      frame.allow = "clipboard-write";
      frame.src = `${address}#${encodeURIComponent(JSON.stringify(state.kept ?? {}))}`;
      frame.addEventListener("load", ({ target }) => setTimeout(checkFrame, 1000, target));
      document.body.append(frame);
    }
    // A phone shrinks a page that has no viewport tag. This undoes that, but not the visitor's own zoom.
    const width = visualViewport.width * visualViewport.scale;
    const page = document.documentElement.clientWidth;
    const scale = page > width + 1 ? Math.max(page, innerWidth) / width : 1;
    const corner = (bottom) => `;scale:${scale};right:${20 * scale}px;bottom:${bottom * scale}px;`;
    button.style.cssText += corner(20);
    note.style.cssText += corner(86);
    const size =
      Math.min(width, innerHeight / scale) <= 480
        ? `scale:${scale};right:0;bottom:0;width:${100 / scale}%;height:${100 / scale}%`
        : `${corner(20)}width:390px;height:min(620px,${100 / scale}% - 40px);border-radius:16px`;
    // A frame that failed to load has no Close button, so it must never cover the page.
    const open = state.open && ready;
    if (frame) frame.style.cssText = `${sharedStyle}${size};visibility:${open ? "visible" : "hidden"}`;
    button.style.display = open ? "none" : "block";
    if (open && clicked) {
      clicked = false;
      frame.focus();
    }
  }

  button.addEventListener("click", () => {
    if (!ready) discardFrame();
    clicked = true;
    saveState({ open: true });
    render();
  });
  addEventListener("message", ({ source, origin, data }) => {
    if (!frame || source !== frame.contentWindow || origin !== address.origin) return;
    ready = true;
    saveState(data);
    render();
    if (data.open === false) button.focus();
  });
  addEventListener("resize", render);

  function start() {
    try {
      state = JSON.parse(sessionStorage.getItem(key)) ?? {};
    } catch {}
    discardFrame();
    document.body.append(button);
    render();
  }
  // Back and Forward restore a cached page whose chat may be out of date, so start again from storage.
  addEventListener("pageshow", ({ persisted }) => persisted && start());
  if (document.body) start();
  else addEventListener("DOMContentLoaded", start);
})();
