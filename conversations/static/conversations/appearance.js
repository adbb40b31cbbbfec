// Shows the widget with the values that are being typed.
const form = document.getElementById("appearance");
const preview = document.getElementById("preview");
let waiting;

form.addEventListener("input", () => {
  clearTimeout(waiting);
  waiting = setTimeout(() => {
    const values = new URLSearchParams(new FormData(form));
    values.delete("csrfmiddlewaretoken");
    preview.contentWindow.location.replace(`${preview.src}?${values}`);
  }, 200);
});
