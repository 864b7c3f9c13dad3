// The view of live.py: the markup is set once, and each frame refills only the slots that changed.
function render({ model, el }) {
  el.innerHTML = `<pre class="tr-note tr-incorrect" role="alert" hidden></pre>${model.get("markup")}`;
  const slots = [...el.querySelectorAll("[data-slot]")];
  const shown = [];

  function paint() {
    model.get("slots").forEach((content, i) => {
      if (shown[i] !== content) slots[i].innerHTML = shown[i] = content;
    });
    Object.assign(el.firstChild, { textContent: model.get("error"), hidden: !model.get("error") });
    el.classList.toggle("tr-stale", Boolean(model.get("error")));
  }
  model.on("change:slots", paint);
  model.on("change:error", paint);
  paint();
}

export default { render };
