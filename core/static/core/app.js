// The frame of the signed-in pages: drawer, menus, dialogs, theme and shortcuts.
import { api, element, formatTimes, toast } from "./api.js";
import "./forms.js";

function setDrawer(open) {
  document.body.classList.toggle("drawer-open", open);
  document.querySelector(".drawer-button").ariaExpanded = open;
  document.getElementById("main").inert = open;
  document.querySelector(open ? ".sidebar a" : ".drawer-button").focus();
}

function closeMenus(except) {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (menu === except) continue;
    if (menu.contains(document.activeElement)) menu.querySelector("summary").focus();
    menu.open = false;
  }
}

document.addEventListener("click", async ({ target }) => {
  const { drawer, open, close, copy } = target.closest("button, .scrim")?.dataset ?? {};
  closeMenus(open ? null : target.closest(".menu"));
  if (drawer !== undefined) setDrawer(!document.body.classList.contains("drawer-open"));
  if (open) document.getElementById(open).showModal();
  if (close !== undefined) target.closest("dialog").close();
  if (copy) {
    try {
      await navigator.clipboard.writeText(copy);
      toast("Copied");
    } catch {
      toast("The browser did not allow copying.");
    }
  }
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    if (event.defaultPrevented || document.querySelector("dialog[open], :popover-open")) return;
    closeMenus();
    if (document.body.classList.contains("drawer-open")) setDrawer(false);
  } else if (event.key === "k" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    if (document.querySelector(".drawer-button").offsetParent) setDrawer(true);
    document.getElementById("find").select();
    document.getElementById("find").focus();
  }
});

// A form with data-api="METHOD path" is sent to the API, and keeps its values if that fails.
document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) return event.preventDefault();
  if (!form.dataset.api) return;
  event.preventDefault();
  try {
    const made = await api(...form.dataset.api.split(" "), Object.fromEntries(new FormData(form)));
    // A listener that shows the outcome itself cancels this event.
    if (!form.dispatchEvent(new Event("saved", { cancelable: true }))) return;
    const next = form.dataset.then ?? made?.page;
    if (next) location.assign(next);
    else location.reload();
  } catch (error) {
    form.querySelector(".field-error")?.remove();
    form.append(element("p", { className: "field-error", role: "alert" }, error.message));
  }
});

const theme = document.querySelector("[data-theme-choice]");
theme.value = document.documentElement.dataset.theme ?? "";
theme.addEventListener("change", () => {
  document.documentElement.dataset.theme = theme.value;
  localStorage.setItem("adminTheme", JSON.stringify(theme.value || "auto"));
});

document.addEventListener("htmx:afterSwap", () => formatTimes(document));
formatTimes(document);

// The browser can keep a page as it was left, and show it on Back although it has been deleted since.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
