// The Copy button of a block of code.
const COPIED_MS = 2000;

async function copy(code) {
  try {
    await navigator.clipboard.writeText(code.textContent.replace(/\n$/, ""));
    return true;
  } catch {
    // A widget has no clipboard on a site that is not https. If this fails too, the code stays selected.
    getSelection().selectAllChildren(code);
    return document.execCommand("copy");
  }
}

document.addEventListener("click", async ({ target: button }) => {
  if (!button.matches(".copy-code") || !(await copy(button.parentElement.querySelector("code")))) return;
  button.dataset.label ??= button.ariaLabel;
  button.ariaLabel = document.body.dataset.copied ?? "Copied";
  setTimeout(() => (button.ariaLabel = button.dataset.label), COPIED_MS);
});
