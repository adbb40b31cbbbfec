// Reloads the widget's preview with the form's values as they are typed.
const form = document.getElementById("appearance");
const preview = document.getElementById("preview");
let debounceTimer;

form.addEventListener("input", () => {
  clearTimeout(debounceTimer);
  debounceTimer = setTimeout(() => {
    const values = new URLSearchParams(new FormData(form));
    for (const name of ["csrfmiddlewaretoken", "shown_for", "shown_values"]) values.delete(name);
    preview.contentWindow.location.replace(`${preview.src}?${values}`);
  }, 200);
});
