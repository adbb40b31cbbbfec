// Helpers that the pages share: requests to Citewell, building elements, the toast and local times.

export class RequestError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export const SIGNED_OUT =
  "You have been signed out. Reload the page to sign in again: what you typed is kept.";

// The key of each POST that has had no answer. Sent again with that key, it is not done twice.
const unanswered = new Map();

function idempotencyKey(signature) {
  if (!unanswered.has(signature))
    unanswered.set(signature, crypto.getRandomValues(new Uint32Array(4)).join("-"));
  return unanswered.get(signature);
}

export const cookie = (name) => document.cookie.match(`(?:^|; )${name}=([^;]*)`)?.[1];

// For an EventSource, which cannot send the X-Org header.
export const inThisOrg = (url) => `${url}?shown_for=${document.body.dataset.org}`;

export function showAway(isAway) {
  const note = document.getElementById("away");
  if (note) note.hidden = !isAway;
}

function usualHeaders() {
  const { csrf = "", org = "" } = document.body.dataset;
  return {
    // The cookie is newer than the page after a sign-in in another tab.
    "X-CSRFToken": csrf && (cookie("csrftoken") ?? csrf),
    "X-Org": org,
    "X-Time-Zone": Intl.DateTimeFormat().resolvedOptions().timeZone,
  };
}

// Like fetch, which cannot tell how much of an upload has been sent.
function fetchWithProgress(url, { method, headers, body, signal, onProgress }) {
  return new Promise((resolve, reject) => {
    const xhr = new XMLHttpRequest();
    xhr.open(method, url);
    for (const header of Object.entries(headers)) xhr.setRequestHeader(...header);
    xhr.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    xhr.onload = () => resolve(new Response(xhr.response, { status: xhr.status }));
    xhr.onerror = xhr.onabort = reject;
    signal.onabort = () => xhr.abort();
    xhr.send(body);
  });
}

export async function request(url, options = {}) {
  const headers = { ...usualHeaders(), ...options.headers };
  const signature = `${url} ${options.body}`;
  if (options.method === "POST" && !(options.body instanceof FormData)) {
    headers["Idempotency-Key"] = idempotencyKey(signature);
  }
  let response;
  try {
    response = await (options.onProgress ? fetchWithProgress : fetch)(url, { ...options, headers });
    await response.clone().arrayBuffer();
  } catch {
    options.signal?.throwIfAborted();
    showAway(true);
    throw new RequestError("Citewell cannot be reached. Check your connection and try again.");
  }
  showAway([502, 504].includes(response.status));
  if (response.status < 500) unanswered.delete(signature);
  if (response.status === 401 || response.url.includes("/accounts/login/"))
    throw new RequestError(SIGNED_OUT, 401);
  if (response.ok) return response;
  const body = await response
    .json()
    .catch(() => ({ detail: `Something went wrong (${response.status}). Try again.` }));
  document.dispatchEvent(new CustomEvent("request-refused", { detail: body }));
  throw Object.assign(
    new RequestError(body.detail ?? Object.values(body).flat().join(" "), response.status),
    { body },
  );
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

// Safari ends the composition before it reports the Enter that confirmed it, with only this code to tell.
export const isComposing = (event) => event.isComposing || event.keyCode === 229;

const hasTouchKeyboard = () => matchMedia("(pointer: coarse)").matches;

// A phone has no Shift+Enter, so there Enter adds a line.
export function isSendKey(event) {
  if (event.key !== "Enter" || isComposing(event) || event.shiftKey) return false;
  return event.ctrlKey || event.metaKey || !hasTouchKeyboard();
}

export function fitToText(textarea) {
  textarea.style.height = "auto";
  textarea.style.height = `${textarea.scrollHeight + textarea.offsetHeight - textarea.clientHeight}px`;
}
