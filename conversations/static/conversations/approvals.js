import { api, element, toast } from "../citewell/api.js";

// A decision folds its change away, so a double click's second half could land on the next change's button.
document.addEventListener(
  "click",
  (event) => event.detail > 1 && event.target.dataset.decide && event.stopPropagation(),
  true,
);

// Approves or rejects one change, or all on the card. Returns whether every decision was taken.
export async function decide(button) {
  const card = button.closest(".approvals");
  const own = button.closest("[data-approval]");
  const items = own ? [own] : card.querySelectorAll('[data-approval][data-status="pending"]');
  let taken = true;
  card.inert = true;
  for (const item of items) {
    item.querySelector(".note")?.remove();
    try {
      const { status } = await api("POST", `approvals/${item.dataset.approval}/${button.dataset.decide}/`);
      item.dataset.status = status;
      item.querySelector(".buttons").replaceChildren(element("span", { className: "tag" }, status));
    } catch (error) {
      item.append(element("p", { className: "note error", role: "alert" }, error.message));
      // The other decisions redraw the card, and the note goes with it.
      if (items.length > 1) toast(error.message);
      taken = false;
    }
  }
  card.inert = false;
  card.focus();
  return taken;
}
