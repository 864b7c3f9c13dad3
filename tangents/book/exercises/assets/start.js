document.addEventListener("DOMContentLoaded", () => {
  for (const workspace of document.querySelectorAll(".work[data-settings]")) {
    const section = /** @type {HTMLElement} */ (workspace.closest("[data-exercise]"));
    const settings = JSON.parse(workspace.getAttribute("data-settings") ?? "");
    (settings.points ? startWritten : startChecked)(section, settings);
  }
});
