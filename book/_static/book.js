// The theme gives some controls an aria-label that differs from their visible text, which defeats voice control.
document.addEventListener("DOMContentLoaded", () => {
  document.querySelectorAll("summary[aria-label], .search-button-field").forEach((control) => {
    control.removeAttribute("aria-label");
  });
  document.querySelectorAll(".theme-switch-button i").forEach((icon) => icon.removeAttribute("title"));
});

// See `.typeset` in book.css.
addEventListener("load", async () => {
  await Reflect.get(window, "MathJax")?.startup?.promise;
  await document.fonts.ready;
  requestAnimationFrame(() => requestAnimationFrame(() => {
    document.documentElement.classList.add("typeset");
    // The icons are in place. Their script would go on inspecting every change that an explorer makes.
    Reflect.get(window, "FontAwesome")?.noAuto();
  }));
});
