// Keeps a conversation up to date with what is written and decided by others, or in another tab.
import { fragment } from "../citewell/api.js";
import { placeAll, refresh } from "./thread.js";

export async function catchUp(conversation) {
  placeAll(await fragment(`/c/${conversation}/latest/`));
}

export function watch(chat) {
  let changes;
  // Only while the tab shows, since a browser has about six connections to a server.
  function connect() {
    changes?.close();
    if (document.hidden) return;
    changes = new EventSource(`/c/${chat.conversation}/changes/`);
    changes.addEventListener("changed", ({ data }) => refresh(data));
    changes.addEventListener("at", async ({ data }) => {
      if (data !== chat.at) await catchUp(chat.conversation);
      chat.at = data;
    });
    changes.addEventListener(
      "error",
      () => changes.readyState === EventSource.CLOSED && setTimeout(connect, 5000),
    );
  }
  document.addEventListener("visibilitychange", connect);
  connect();
}
