// The agent editor: keeps the playground in step with the forms, and marks invalid web search fields.
document.getElementById("new-chat").addEventListener("click", () => {
  document.getElementById("chat").dataset.conversation = "";
  for (const id of ["thread", "attached", "uploads"]) document.getElementById(id).replaceChildren();
  document.getElementById("stop").hidden = true;
  document.getElementById("composer").elements.text.focus();
});

document.addEventListener("htmx:afterSwap", () => {
  const { name, handle } = document.getElementById("agent-settings").dataset;
  document.getElementById("agent-name").textContent = name;
  Object.assign(document.getElementById("composer").elements.agent.options[0], {
    value: handle,
    text: `@${handle}`,
  });
});

document.addEventListener("htmx:oobAfterSwap", () => {
  const card = document.getElementById("agent-card");
  for (const field of card.querySelectorAll(".field:has(> .verdict) > [name]")) {
    field.ariaInvalid = Boolean(field.parentElement.querySelector(".field-error"));
  }
  document.getElementById("save-card").disabled = Boolean(card.querySelector(".field-error"));
});

// The "Use example.com" button replaces an entry that has a path with its site. data-typed holds only the
// entry's first 100 characters, so compare those.
document.addEventListener("click", ({ target }) => {
  const { field, typed, site } = target.dataset;
  if (!(field && site)) return;
  const textarea = document.getElementById(field);
  textarea.value = textarea.value.replace(/[^\s,;，、]+/g, (entry) =>
    [...entry].slice(0, 100).join("") === typed ? site : entry,
  );
  textarea.focus();
  textarea.dispatchEvent(new Event("input", { bubbles: true }));
});
