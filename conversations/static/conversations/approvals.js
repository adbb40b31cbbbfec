import { api, element } from "../citewell/api.js";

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
      taken = false;
    }
  }
  card.inert = false;
  card.focus();
  return taken;
}
