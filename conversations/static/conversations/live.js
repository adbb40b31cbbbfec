// Fills a running reply from its events. Finished blocks come as the server's HTML; all else is text.
import { element, inThisOrg } from "../core/api.js";

function span(className, text = "") {
  return element("span", { className }, String(text));
}

function stepItem(step) {
  const item = element("li", {}, step.label);
  Object.assign(item.dataset, { step: step.id, status: step.status });
  if (step.remark) item.append(span("remark", step.remark));
  const sites = [...new Set(step.sites)].map((site) => span("tag", site));
  if (sites.length) item.append(element("span", { className: "sites" }, ...sites));
  return item;
}

function sourceCard(source) {
  const fields = { ...source, site: source.origin, title: source.label };
  const parts = ["number", "site", "title", "age"].map((name) => span(name, fields[name]));
  const link = { href: source.href, target: "_blank", rel: "noopener noreferrer" };
  return element("li", {}, source.href ? element("a", link, ...parts) : element("div", {}, ...parts));
}

export function followReply(article, { scroller, onEnd }) {
  const part = (name) => article.querySelector(`.${name}`);
  const handlers = {
    delta: ({ text }) => part("open").append(text),
    block: ({ html, open }) => {
      part("open").insertAdjacentHTML("beforebegin", html);
      part("open").textContent = open;
    },
    step: (step) => {
      const existing = article.querySelector(`[data-step="${step.id}"]`);
      if (existing) existing.replaceWith(stepItem(step));
      else part("steps").append(stepItem(step));
    },
    progress: ({ label }) => {
      part("working").textContent = label || "Working";
      part("working").classList.toggle("explained", Boolean(label));
    },
    source: (source) => part("sources").append(sourceCard(source)),
    notice: ({ detail }) => part("notices").append(element("p", { className: "note" }, detail)),
  };

  return listen(inThisOrg(`/api/v1/replies/${article.dataset.reply}/events/`), handlers, scroller, onEnd);
}

export function listen(url, handlers, scroller, onEnd) {
  const events = new EventSource(url);
  for (const [kind, handle] of Object.entries(handlers)) {
    events.addEventListener(kind, ({ data }) => withAutoScroll(scroller, () => handle(JSON.parse(data))));
  }
  events.addEventListener("done", ({ data }) => {
    events.close();
    onEnd(JSON.parse(data));
  });
  // EventSource reconnects by itself, except after an error response, which closes it.
  events.addEventListener("error", () => {
    if (events.readyState === EventSource.CLOSED) setTimeout(onEnd, 2000);
  });
  return events;
}

// Applies a change, then scrolls to the bottom if the reader was at the bottom before it.
export function withAutoScroll(scroller, change) {
  const atEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 60;
  change();
  if (atEnd) scroller.scrollTop = scroller.scrollHeight;
}
