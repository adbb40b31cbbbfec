// Renaming, exporting and deleting a conversation, from its row in the sidebar or from its own page.
import { inThisOrg, toast } from "../core/api.js";
import { announceChange, list, rowOf, tellOtherTabs } from "./conversation_list.js";

const menu = document.getElementById("row-menu");
const renameForm = document.querySelector("#rename-conversation form");
const deleteForm = document.querySelector("#delete-conversation form");
let chosenId;

const focusRow = (id) => rowOf(id)?.querySelector("button").focus();

function choose({ id, title = "", project }) {
  chosenId = id;
  renameForm.dataset.api = `PATCH conversations/${id}/`;
  renameForm.elements.title.value = title;
  deleteForm.dataset.api = `DELETE conversations/${id}/`;
  Object.assign(deleteForm.querySelector("b"), { textContent: title, hidden: !title });
  deleteForm.querySelector("span").textContent = project ? `, for everyone in ${project}` : "";
  for (const form of [renameForm, deleteForm]) form.querySelector(".field-error")?.remove();
}

function openMenu(button) {
  const { dataset } = button.closest("li");
  choose(dataset);
  menu.querySelector("a").href = inThisOrg(`/api/v1/conversations/${dataset.id}/export/`);
  for (const item of menu.querySelectorAll("button")) item.hidden = !dataset.mayManage;
  menu.showPopover();
  const { top, bottom, right } = button.getBoundingClientRect();
  const fitsBelow = bottom + menu.offsetHeight < innerHeight;
  menu.style.top = `${fitsBelow ? bottom : top - menu.offsetHeight}px`;
  menu.style.left = `${right - menu.offsetWidth}px`;
  button.ariaExpanded = true;
  menu.querySelector(":not([hidden])").focus();
}

function closeMenu() {
  if (!menu.matches(":popover-open")) return;
  menu.hidePopover();
  focusRow(chosenId);
}

// Whether the page, beside the sidebar, shows the chosen conversation or links to it. It is then loaded again.
const isOpen = () => document.querySelector(`.bar [data-id="${chosenId}"]`);
const isLinked = () => document.querySelector(`#main a[href^="/c/${chosenId}/"]`);

list.addEventListener("click", (event) => {
  const button = event.target.closest("[popovertarget]");
  if (!button) return;
  event.preventDefault();
  const wasOpen = button.ariaExpanded === "true";
  closeMenu();
  if (!wasOpen) openMenu(button);
});
list.addEventListener("scroll", () => menu.contains(document.activeElement) && closeMenu());
menu.addEventListener("click", closeMenu);
menu.addEventListener("keydown", (event) => event.key === "Tab" && closeMenu());
menu.addEventListener("beforetoggle", () => {
  list.querySelector("[aria-expanded]")?.removeAttribute("aria-expanded");
});

document.getElementById("main").addEventListener("click", ({ target }) => {
  const conversation = target.closest(".bar [data-id]");
  if (conversation) choose(conversation.dataset);
});

renameForm.addEventListener("saved", (event) => {
  if (isOpen() || isLinked()) return tellOtherTabs();
  event.preventDefault();
  announceChange();
  renameForm.parentNode.close();
});

deleteForm.addEventListener("saved", (event) => {
  const rows = [...list.querySelectorAll("li[data-id]")];
  const place = rows.indexOf(rowOf(chosenId));
  if (isOpen()) deleteForm.dataset.then = "/";
  if (isOpen() || isLinked()) return tellOtherTabs(chosenId);
  event.preventDefault();
  announceChange(chosenId);
  deleteForm.parentNode.close();
  focusRow((rows[place + 1] ?? rows[place - 1])?.dataset.id);
  toast("Deleted");
});
