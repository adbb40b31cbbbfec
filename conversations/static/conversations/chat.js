// The chat page: sends messages and handles the buttons in the thread.
import { api, request, toast } from "../core/api.js";
import "./claims.js";
import { decide } from "./approvals.js";
import { loadLatest, watchConversation } from "./shared.js";
import { onSend, submitText } from "./composer.js";
import { followRunning, refreshMessage, runningReplies, scrollToEnd, showEarlier, thread } from "./thread.js";

const chat = document.getElementById("chat").dataset;

// The playground sets data-start: it creates conversations at that address and does not navigate to them.
async function createConversation() {
  if (chat.start) return (await request(chat.start, { method: "POST" })).json();
  return api("POST", "conversations/", {
    project: chat.project || undefined,
    temporary: "temporary" in chat,
  });
}

async function send(message) {
  chat.conversation ||= (await createConversation()).id;
  const isFirst = !chat.start && !thread.querySelector(".exchange");
  const sent = await api("POST", `conversations/${chat.conversation}/messages/`, message);
  if (isFirst) return location.assign(`/c/${chat.conversation}/`);
  refreshMessage(sent.id).then(scrollToEnd);
}

async function handleButton(button) {
  const reply = button.closest(".reply")?.dataset.reply;
  if (button.dataset.open === "save")
    document.querySelector("#save form").dataset.api = `POST replies/${reply}/save/`;
  if (button.dataset.decide) {
    const { message } = button.closest(".exchange").dataset;
    // An approved call adds its outcome to the conversation.
    if (await decide(button)) await Promise.all([refreshMessage(message), loadLatest(chat.conversation)]);
    return;
  }
  if (button.dataset.ask) return submitText(button.dataset.ask);
  if (button.dataset.earlier) return showEarlier(button);
  if (button.id === "stop") {
    return Promise.all(
      runningReplies().map((article) => api("POST", `replies/${article.dataset.reply}/stop/`)),
    );
  }
  if ("again" in button.dataset) {
    const sent = await api("POST", `replies/${reply}/retry/`, { agent: button.dataset.again || undefined });
    return refreshMessage(sent.id);
  }
}

document.getElementById("chat").addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button) handleButton(button).catch((error) => toast(error.message));
});

onSend(send);
followRunning();
scrollToEnd();
if (chat.conversation && !chat.start) watchConversation(chat);
