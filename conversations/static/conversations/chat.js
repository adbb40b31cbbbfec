import { api, request, toast } from "../citewell/api.js";
import "./claims.js";
import { decide } from "./approvals.js";
import { catchUp, watch } from "./shared.js";
import { ask, onSend } from "./composer.js";
import { followRunning, refresh, running, scrollToEnd, showEarlier, thread } from "./thread.js";

const chat = document.getElementById("chat").dataset;

// The playground starts its own kind of conversation, and stays on its page.
async function start() {
  if (chat.start) return (await request(chat.start, { method: "POST" })).json();
  return api("POST", "conversations/", {
    project: chat.project || undefined,
    temporary: "temporary" in chat,
  });
}

async function send(message) {
  chat.conversation ||= (await start()).id;
  const isFirst = !chat.start && !thread.querySelector(".exchange");
  const sent = await api("POST", `conversations/${chat.conversation}/messages/`, message);
  if (isFirst) return location.assign(`/c/${chat.conversation}/`);
  refresh(sent.id).then(scrollToEnd);
}

async function act(button) {
  const reply = button.closest(".reply")?.dataset.reply;
  if (button.dataset.open === "save")
    document.querySelector("#save form").dataset.api = `POST replies/${reply}/save/`;
  if (button.dataset.decide) {
    const { message } = button.closest(".exchange").dataset;
    // An approved call adds its outcome to the conversation.
    if (await decide(button)) await Promise.all([refresh(message), catchUp(chat.conversation)]);
    return;
  }
  if (button.dataset.ask) return ask(button.dataset.ask);
  if (button.dataset.earlier) return showEarlier(button);
  if (button.id === "stop") {
    return Promise.all(running().map((each) => api("POST", `replies/${each.dataset.reply}/stop/`)));
  }
  if ("again" in button.dataset) {
    const sent = await api("POST", `replies/${reply}/retry/`, { agent: button.dataset.again || undefined });
    return refresh(sent.id);
  }
}

document.getElementById("chat").addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button) act(button).catch((error) => toast(error.message));
});

onSend(send);
followRunning();
scrollToEnd();
if (chat.conversation && !chat.start) watch(chat);
