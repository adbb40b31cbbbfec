// Uploads on the file and knowledge pages.
import { element, request } from "../core/api.js";

const picker = document.getElementById("upload");

// Returns the server's warning about the file, if it has one.
async function upload(body) {
  try {
    const response = await request(picker.dataset.url, { method: "POST", body });
    return response.status === 200 ? (await response.json()).warning : "";
  } catch (error) {
    if (error.status !== 409) throw error;
    if (!confirm(`${error.message} Replace it? That version stays in its history.`)) {
      throw new Error(`Not uploaded. ${error.message}`);
    }
    body.set("replaces", error.body.version);
    return upload(body);
  }
}
picker?.addEventListener("change", async () => {
  const report = document.getElementById("uploads");
  report.replaceChildren();
  for (const file of picker.files) {
    const line = report.appendChild(element("p", { className: "note info" }, `Uploading ${file.name}…`));
    const body = new FormData();
    body.set("file", file);
    body.set("in", picker.dataset.in);
    try {
      if (file.size > 50 * 2 ** 20) throw new Error("It is larger than 50 MB.");
      const warning = await upload(body);
      line.className = warning ? "note" : "note success";
      line.textContent = `${file.name} is uploaded. ${warning}`.trim();
    } catch (error) {
      Object.assign(line, { className: "note error", textContent: `${file.name}: ${error.message}` });
    }
  }
  picker.value = "";
  htmx.trigger("#entries", "uploaded");
});

document.addEventListener("click", ({ target }) => {
  if (target.dataset.choose) document.getElementById(target.dataset.choose).click();
});
