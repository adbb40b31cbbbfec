// What the editor's forms and its playground need to know of each other.
document.getElementById("new-chat").addEventListener("click", () => {
  document.getElementById("chat").dataset.conversation = "";
  document.getElementById("thread").replaceChildren();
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

// "Use example.com" swaps an entry that has a path for its site. The server quotes an entry's first 100 characters.
document.addEventListener("click", ({ target }) => {
  const { field, typed, site } = target.dataset;
  if (!(field && site)) return;
  const box = document.getElementById(field);
  box.value = box.value.replace(/[^\s,;，、]+/g, (entry) =>
    [...entry].slice(0, 100).join("") === typed ? site : entry,
  );
  box.focus();
  box.dispatchEvent(new Event("input", { bubbles: true }));
});
