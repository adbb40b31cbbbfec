// Copies a reply as Markdown and as rich text, both with its sources and doubts.
import { element, request, toast } from "../core/api.js";
import "./code.js";

async function richText(reply) {
  const html = await (await request(`/replies/${reply}/print/`)).text();
  const answer = new DOMParser().parseFromString(html, "text/html").getElementById("answer");
  // Where it is pasted, our styles are gone, and so is the way to our own pages.
  for (const marker of answer.querySelectorAll(".cite")) {
    const isExternal = marker.getAttribute("href")?.startsWith("http");
    const text = `[${marker.textContent}]`;
    marker.replaceWith(element("sup", {}, isExternal ? element("a", { href: marker.href }, text) : text));
  }
  for (const button of answer.querySelectorAll(".copy-code")) button.remove();
  // Most editors drop MathML's tags, which would turn x² into x2.
  for (const math of answer.querySelectorAll("math")) math.replaceWith(math.getAttribute("alttext"));
  return new Blob([answer.innerHTML], { type: "text/html" });
}

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-copy-reply]");
  if (!button) return;
  const text = button.dataset.copyReply;
  try {
    // Safari allows copying only while the click lasts, but takes a promise.
    const forms = {
      "text/plain": new Blob([text], { type: "text/plain" }),
      "text/html": richText(button.closest(".reply").dataset.reply),
    };
    await navigator.clipboard
      .write([new ClipboardItem(forms)])
      .catch(() => navigator.clipboard.writeText(text));
    toast("Copied");
  } catch {
    toast("The browser did not allow copying.");
  }
});
