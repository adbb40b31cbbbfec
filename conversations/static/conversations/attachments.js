// Files in the composer: choosing, dropping or pasting them, their progress, and removing them.
import { api, fetchFragment, request, toast } from "../core/api.js";

const chat = document.getElementById("chat");
const input = document.getElementById("attach-input");
const uploads = document.getElementById("uploads");
const textarea = document.querySelector("#composer textarea");
// Files go one after another, so that they keep their order and leave connections for the replies.
let queue = Promise.resolve();

export async function showAttached() {
  const content = await fetchFragment(`/c/${chat.dataset.conversation}/attached/`);
  document.getElementById("attached").replaceWith(content);
}

// A question about a file must not be answered without it.
export async function whenUploaded() {
  for (const chip of uploads.querySelectorAll(".failed")) chip.remove();
  if (!uploads.querySelector("progress")) return;
  document.getElementById("composer-hint").textContent = "This is sent once the files are attached.";
  await queue;
  document.getElementById("composer-hint").textContent = "";
  if (uploads.querySelector(".failed"))
    throw new Error("A file could not be attached. Send again to ask without it.");
}

function newChip(file) {
  const chip = document.getElementById("upload").content.firstElementChild.cloneNode(true);
  chip.querySelector(".name").textContent = file.name;
  chip.querySelector("button").ariaLabel = `Remove ${file.name}`;
  uploads.append(chip);
  chip.scrollIntoView({ block: "nearest" });
  return chip;
}

async function upload(file, chip, conversation) {
  const [progress, note, cancel] = ["progress", ".help", "button"].map((part) => chip.querySelector(part));
  const { megabytes } = input.dataset;
  if (file.size > megabytes * 2 ** 20) throw new Error(`A file can have ${megabytes} MB. Split this one.`);
  const body = new FormData();
  body.append("file", file);
  const sending = new AbortController();
  const url = `conversations/${await conversation.ensure()}/attachments/`;
  if (!chip.isConnected) return;
  const attachedBefore = document.getElementById("attached").innerHTML;
  // Once the server has the file it will attach it, so it is then removed afterwards.
  cancel.addEventListener("click", () => note.textContent || sending.abort());
  const onProgress = (share) => {
    progress.value = share;
    if (share === 1) note.textContent = "Reading";
  };
  const response = await request(`/api/v1/${url}`, {
    method: "POST",
    body,
    onProgress,
    signal: sending.signal,
  });
  const { id } = await response.json();
  if (attachedBefore.includes(id)) toast(`${file.name} is attached already.`);
  else if (!chip.isConnected) await api("DELETE", `${url}${id}/`);
  await showAttached();
  chip.remove();
  conversation.adopt();
}

function attach(files, conversation) {
  for (const file of files) {
    const chip = newChip(file);
    queue = queue.then(() =>
      upload(file, chip, conversation).catch((error) => {
        chip.classList.add("failed");
        chip.querySelector("progress").remove();
        chip.querySelector(".help").textContent = error.message;
      }),
    );
  }
  textarea.focus();
}

async function remove(button) {
  const chip = button.closest(".chip");
  const { remove: id } = button.dataset;
  if (id) {
    const name = chip.querySelector(".name").textContent;
    const isCited = document.querySelector(`#thread a[href*="${id}"]`);
    if (isCited && !confirm(`Remove ${name}? Citations of it will no longer open.`)) return;
    await api("DELETE", `conversations/${chat.dataset.conversation}/attachments/${id}/`);
    await showAttached();
  }
  chip.remove();
  textarea.focus();
}

// `conversation.ensure()` gives the conversation's id, creating it if need be. `adopt()` makes this its page.
export function acceptFiles(conversation) {
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  document.getElementById("attach").addEventListener("click", () => input.click());
  input.addEventListener("change", () => {
    attach([...input.files], conversation);
    input.value = "";
  });
  textarea.addEventListener("paste", (event) => {
    const files = [...event.clipboardData.files];
    // Office programs put a picture of the copied text on the clipboard too.
    if (!files.length || event.clipboardData.types.includes("text/html")) return;
    event.preventDefault();
    attach(files, conversation);
  });
  chat.addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    chat.classList.add("dropping");
  });
  chat.addEventListener("dragleave", () => chat.classList.remove("dropping"));
  chat.addEventListener("drop", (event) => {
    chat.classList.remove("dropping");
    if (!hasFiles(event)) return;
    event.preventDefault();
    attach([...event.dataTransfer.files], conversation);
  });
  document.querySelector(".tray").addEventListener("click", ({ target }) => {
    if (target.closest("button")) remove(target.closest("button")).catch((error) => toast(error.message));
  });
  addEventListener("beforeunload", (event) => uploads.querySelector("progress") && event.preventDefault());
}
