// Fills a running reply from its events.
import { element, inThisOrg } from "../core/api.js";
import { streamInto } from "./prose.js";
import { withAutoScroll } from "./scrolling.js";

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

export function followReply(article, { scroller, onEnd }) {
  const part = (name) => article.querySelector(`.${name}`);
  const sources = [];
  const handlers = {
    ...streamInto(part("prose"), scroller),
    step: (step) => {
      const existing = article.querySelector(`[data-step="${step.id}"]`);
      if (existing) existing.replaceWith(stepItem(step));
      else part("steps").append(stepItem(step));
    },
    progress: ({ label }) => {
      part("working").textContent = label || "Working";
      part("working").classList.toggle("explained", Boolean(label));
    },
    source: (source) => {
      sources.push(source);
      part("prose").dataset.sources = JSON.stringify(sources);
    },
    notice: ({ detail }) => part("notices").append(element("p", { className: "note" }, detail)),
  };

  return listen(
    `${inThisOrg(`/api/v1/replies/${article.dataset.reply}/events/`)}&preview`,
    handlers,
    scroller,
    onEnd,
  );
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
