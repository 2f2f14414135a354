"use strict";
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const [filter, found, decided] = ["filter", "found", "decided"].map((id) => document.getElementById(id));
const openedByFilter = new Set();

function unfold(element) {
  if (element.open === false) {
    element.open = true;
    openedByFilter.add(element);
  }
}

// An item stays if it has every word. Whatever folds a match away is opened, until the filter changes.
function applyFilter() {
  const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = (...parts) => {
    const text = parts.map((part) => part?.textContent).join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  };
  for (const element of openedByFilter) element.open = false;
  openedByFilter.clear();
  for (const item of all(".item")) {
    // The lines round a proposal's evidence are about other things.
    const parts = item.matches(".proposal") ? all("h3, header p, h4, .old, .new, .cited", item) : [item];
    item.hidden = !matches(...parts, item.closest(".change")?.firstElementChild);
    if (!item.hidden && !matches(item.firstElementChild)) unfold(item);
  }
  for (const group of all(".group")) {
    const holdsMatch = group.querySelector(".item:not([hidden])");
    group.hidden = !holdsMatch && !matches(group.querySelector("summary"));
    if (holdsMatch && words.length) unfold(group);
  }
  document.body.classList.toggle("filtered", words.length > 0);
  found.value = words.length ? `${all(".item:not([hidden])").length} found` : "";
}

function showCommands() {
  const commands = ["accept", "reject"].flatMap((action) => {
    const ids = all(`input[value=${action}]:checked`).map((input) => input.name);
    return ids.length ? [`nightkeep ${action} ${ids.join(" ")}`] : [];
  });
  decided.querySelector("code").textContent = commands.join("\n");
  decided.hidden = !commands.length;
}

// The command is selected as well, for a browser that keeps the clipboard from a local file.
async function copy(button) {
  const code = button.previousElementSibling;
  getSelection().selectAllChildren(code);
  try {
    await navigator.clipboard.writeText(code.textContent);
    button.textContent = "Copied";
  } catch {
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

filter.addEventListener("input", applyFilter);
addEventListener("change", showCommands);
addEventListener("pageshow", showCommands); // a browser may restore the ticks
addEventListener("click", ({ target }) => {
  if (target.matches("[data-copy]")) copy(target);
  if (target.matches("[data-all]")) {
    for (const input of all(`.proposal:not([hidden]) input[value="${target.dataset.all}"]`)) input.checked = true;
    showCommands();
  }
});
addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== filter && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    filter.select();
  } else if (event.key === "Escape") {
    filter.value = "";
    applyFilter();
  }
});
