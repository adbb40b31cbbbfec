// The pages of watches: the person's time zone, and a run that is under way.
import "../conversations/claims.js";
import { fetchFragment, formatTimes } from "../core/api.js";

const zones = document.querySelector("[data-own-zone]");
if (zones) {
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  zones.value = timeZone;
  if (!zones.value) zones.add(new Option(timeZone, timeZone, true, true));
}

while (document.querySelector("#watch[data-running]")) {
  await new Promise((resume) => setTimeout(resume, 1500));
  // Fetching the page marks its news as read, so a hidden tab must not.
  const page = document.hidden ? null : await fetchFragment(location.href).catch(() => null);
  const ended = page?.querySelector("#watch:not([data-running])");
  if (!ended) continue;
  formatTimes(ended);
  document.getElementById("watch").replaceWith(ended);
}
