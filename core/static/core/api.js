// Helpers that the pages share: requests to Citewell, building elements, the toast and local times.

export class RequestError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export async function request(url, options = {}) {
  const { csrf = "", org = "" } = document.body.dataset;
  const headers = { "X-CSRFToken": csrf, "X-Org": org, ...options.headers };
  let response;
  try {
    response = await fetch(url, { ...options, headers });
  } catch {
    throw new RequestError("Citewell cannot be reached. Check your connection and try again.");
  }
  if (response.status === 401 || response.url.includes("/accounts/login/")) {
    throw new RequestError("You have been signed out. Reload the page to sign in again.", 401);
  }
  if (response.ok) return response;
  const body = await response
    .json()
    .catch(() => ({ detail: `Something went wrong (${response.status}). Try again.` }));
  throw new RequestError(body.detail ?? Object.values(body).flat().join(" "), response.status);
}

export async function api(method, path, body) {
  const headers = { "Content-Type": "application/json" };
  const response = await request(`/api/v1/${path}`, { method, headers, body: JSON.stringify(body) });
  return response.status === 204 ? null : response.json();
}

export async function fetchFragment(url, options) {
  const template = document.createElement("template");
  template.innerHTML = await (await request(url, options)).text();
  return template.content;
}

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

let toastTimer;
export function toast(text) {
  const box = document.getElementById("toast");
  box.textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (box.textContent = ""), 1500 + text.length * 50);
}

export function formatTimes(root) {
  for (const time of root.querySelectorAll("time[datetime]")) {
    const date = new Date(time.dateTime);
    const today = date.toDateString() === new Date().toDateString();
    time.textContent = date.toLocaleString([], {
      timeStyle: "short",
      dateStyle: today ? undefined : "medium",
    });
  }
}
