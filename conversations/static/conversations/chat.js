// The chat page: sends messages and handles the buttons in the thread.
import { api, request, toast } from "../core/api.js";
import "./claims.js";
import "./editing.js";
import { acceptFiles, whenUploaded } from "./attachments.js";
import { decide } from "./approvals.js";
import { loadLatest, watchConversation } from "./shared.js";
import { announceChange } from "./conversation_list.js";
import { highlightMatch } from "./search.js";
import { chooseAgent, focusComposer, onSend, saveDraft, submitText } from "./composer.js";
import {
  followRunning,
  goTo,
  refreshMessage,
  runningReplies,
  scrollToEnd,
  showEarlier,
  thread,
} from "./thread.js";

const chat = document.getElementById("chat").dataset;
let isWatched = Boolean(chat.conversation);

// The playground sets data-start: it creates conversations at that address and does not navigate to them.
async function createConversation() {
  if (chat.start) return (await request(chat.start, { method: "POST" })).json();
  return api("POST", "conversations/", {
    project: chat.project || undefined,
    temporary: "temporary" in chat,
  });
}

async function ensureConversation() {
  chat.conversation ||= (await createConversation()).id;
  return chat.conversation;
}

async function send({ text, agent, kind }) {
  await whenUploaded();
  const isFirst = !thread.querySelector(".exchange");
  const conversation = await ensureConversation();
  const messageId = kind
    ? (await api("POST", "studies/", { kind, question: text, agent, conversation })).message
    : (await api("POST", `conversations/${conversation}/messages/`, { text, agent })).id;
  if (isFirst) adoptConversation();
  else announceChange();
  refreshMessage(messageId).then(scrollToEnd);
}

// Becomes the new conversation's page without loading it, which would lose what is being typed.
function adoptConversation() {
  if (chat.start) return;
  const url = `/c/${chat.conversation}/`;
  // A temporary chat leaves no address to go back to.
  if (!("temporary" in chat)) history.replaceState(null, "", url);
  saveDraft();
  if (!isWatched) watchConversation(chat);
  isWatched = true;
  fetchPage(url).then(takeFrameFrom, () => {});
}

function takeFrameFrom(page) {
  document.title = page.title;
  document.querySelector(".bar").replaceWith(page.querySelector(".bar"));
  announceChange();
}

async function fetchPage(url) {
  return new DOMParser().parseFromString(await (await request(url)).text(), "text/html");
}

async function handleButton(button) {
  const reply = button.closest(".reply")?.dataset.reply;
  const message = button.closest(".exchange")?.dataset.message;
  if (button.dataset.open === "save") {
    document.querySelector("#save form").dataset.api = `POST replies/${reply}/save/`;
    document.getElementById("save-path").value = button.dataset.name;
  }
  if (button.dataset.decide) {
    // An approved call adds its outcome to the conversation.
    if (await decide(button)) await Promise.all([refreshMessage(message), loadLatest(chat.conversation)]);
    return;
  }
  if (button.dataset.ask) return submitText(button.dataset.ask, button.dataset.kind);
  if (button.dataset.choose) return chooseAgent(button.dataset.choose);
  if (button.dataset.earlier) return showEarlier(button);
  if (button.id === "stop") {
    focusComposer();
    return Promise.all(
      runningReplies().map((article) => api("POST", `replies/${article.dataset.reply}/stop/`)),
    );
  }
  if ("recheck" in button.dataset) {
    await api("POST", `replies/${reply}/recheck/`);
    return refreshMessage(message);
  }
  if ("again" in button.dataset) {
    focusComposer();
    const sent = await api("POST", `replies/${reply}/retry/`, { agent: button.dataset.again || undefined });
    return refreshMessage(sent.id);
  }
}

document.getElementById("chat").addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button) handleButton(button).catch((error) => toast(error.message));
});

async function followHash() {
  if (!/^#[mr]-/.test(location.hash)) return;
  await goTo(location.hash.slice(1));
  highlightMatch(document.getElementById(location.hash.slice(1)));
}

// The title may have changed with the first message.
thread.addEventListener("edited", adoptConversation);
onSend(send);
acceptFiles({ ensure: ensureConversation, adopt: () => isWatched || adoptConversation() });
followRunning();
if (!document.getElementById("welcome")) scrollToEnd();
followHash();
addEventListener("hashchange", followHash);
if (chat.conversation && !chat.start) watchConversation(chat);
