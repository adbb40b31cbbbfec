// The buttons on an approval's own page.
import { decide } from "./approvals.js";

document.addEventListener("click", async ({ target }) => {
  if (target.dataset.decide && (await decide(target))) location.reload();
});
