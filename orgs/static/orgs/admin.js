document.addEventListener("DOMContentLoaded", () => import("../core/forms.js"));

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("button");
  if (button?.dataset.print !== undefined) print();
  if (button?.dataset.copy) {
    await navigator.clipboard.writeText(button.dataset.copy);
    button.textContent = "Copied";
  }
});
