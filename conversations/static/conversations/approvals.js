import { api, element, toast } from "../core/api.js";

// Ignore the second click of a double click. The first collapses the change that it decides, so the second
// could land on the next change's button.
function ignoreDoubleClick(event) {
  if (event.detail > 1 && event.target.dataset.decide) event.stopPropagation();
}
document.addEventListener("click", ignoreDoubleClick, { capture: true });

// Approves or rejects one change, or all on the card. Returns whether the server accepted every decision.
export async function decide(button) {
  const card = button.closest(".approvals");
  const change = button.closest("[data-approval]");
  const items = change ? [change] : card.querySelectorAll('[data-approval][data-status="pending"]');
  let allSaved = true;
  card.inert = true;
  for (const item of items) {
    item.querySelector(".note")?.remove();
    try {
      const { status } = await api("POST", `approvals/${item.dataset.approval}/${button.dataset.decide}/`);
      item.dataset.status = status;
      item.querySelector(".buttons").replaceChildren(element("span", { className: "tag" }, status));
    } catch (error) {
      item.append(element("p", { className: "note error", role: "alert" }, error.message));
      // Show a toast too: the other decisions redraw the card, which removes this note.
      if (items.length > 1) toast(error.message);
      allSaved = false;
    }
  }
  card.inert = false;
  card.focus();
  return allSaved;
}
