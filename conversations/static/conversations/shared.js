// Keeps a conversation up to date with what is written and decided by others, or in another tab.
import { fetchFragment, inThisOrg, request, showAway } from "../core/api.js";
import { showAttached } from "./attachments.js";
import { renderExchanges, refreshMessage } from "./thread.js";

export async function loadLatest(conversation) {
  renderExchanges(await fetchFragment(`/c/${conversation}/latest/`));
}

export function watchConversation(chat) {
  let changes;
  // Connect only while the tab is visible: a browser allows about six connections to one server.
  function connect() {
    changes?.close();
    if (document.hidden) return;
    changes = new EventSource(inThisOrg(`/c/${chat.conversation}/changes/`));
    changes.addEventListener("changed", ({ data }) => {
      if (data === "attachments") showAttached();
      else if (data === "everything") loadLatest(chat.conversation);
      else refreshMessage(data);
    });
    changes.addEventListener("at", async ({ data }) => {
      if (data !== chat.at) await Promise.all([loadLatest(chat.conversation), showAttached()]);
      chat.at = data;
    });
    changes.addEventListener("open", () => showAway(false));
    changes.addEventListener("error", () => {
      // A stream also ends when its time is up, so ask whether the server is there.
      request("/healthz").catch(() => {});
      if (changes.readyState === EventSource.CLOSED) setTimeout(connect, 5000);
    });
  }
  document.addEventListener("visibilitychange", connect);
  connect();
}
