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
  Object.assign(document.getElementById("composer").elements.agent.options[0], { value: handle, text: `@${handle}` });
});
