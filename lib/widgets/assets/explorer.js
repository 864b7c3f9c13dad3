// Drives the explorers written by static.py: unpacks their frames, and swaps slots as the inputs move.
(() => {
  async function unpack(script) {
    const bytes = Uint8Array.from(atob(script.textContent), (character) => character.charCodeAt(0));
    return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
  }

  async function start(root) {
    const { controls, pieces, frames } = await unpack(root.querySelector("script"));
    const form = root.querySelector("form");
    const inputs = controls.map(({ name }) => form.querySelector(`[name="${name}"]`));
    const slots = [...root.querySelectorAll("[data-slot]")];
    const shown = [];
    const read = (input) => Number(input.type === "checkbox" ? input.checked : input.value);
    const write = (input, index) => (input.type === "checkbox" ? (input.checked = index) : (input.value = index));

    function paint() {
      const frame = frames[controls.reduce((n, { texts }, i) => n * texts.length + read(inputs[i]), 0)];
      frame.forEach((slot, i) => {
        if (shown[i] !== String(slot)) slots[i].innerHTML = slot.map((piece) => pieces[piece]).join("");
        shown[i] = String(slot);
      });
      inputs.forEach((input, i) => {
        if (input.type !== "range") return;
        const text = controls[i].texts[read(input)];
        input.setAttribute("aria-valuetext", text);
        input.closest(".tr-slider").querySelector(".tr-value").textContent = text;
      });
    }

    const pauses = [...root.querySelectorAll(".tr-play")].map((button) => player(button, paint));
    function reset() {
      pauses.forEach((pause) => pause());
      HTMLFormElement.prototype.reset.call(form);
      paint();
    }
    form.addEventListener("input", paint);
    form.addEventListener("change", paint);
    form.addEventListener("submit", (event) => event.preventDefault());
    root.querySelector(".tr-reset").addEventListener("click", reset);
    // The theme turns pages on the arrow keys.
    form.addEventListener("keydown", (event) => event.stopPropagation());

    // The prose describes the default frame, so paper gets that; the reader's setting comes back afterwards.
    let saved = null;
    function printing(on) {
      if (on && !saved) {
        saved = inputs.map(read);
        reset();
      } else if (!on && saved) {
        inputs.forEach((input, i) => write(input, saved[i]));
        saved = null;
        paint();
      }
    }
    addEventListener("beforeprint", () => printing(true));
    addEventListener("afterprint", () => printing(false));
    matchMedia("print").addEventListener("change", (event) => printing(event.matches));

    paint();
    form.querySelector("fieldset").disabled = false;
  }

  // Makes `button` play its slider through once. Returns the function that pauses it.
  function player(button, paint) {
    const input = button.nextElementSibling;
    let timer = null;
    function pause() {
      clearInterval(timer);
      timer = null;
      button.textContent = "Play";
    }
    function step(index) {
      input.value = index;
      paint();
      if (input.value === input.max) pause();
    }
    button.addEventListener("click", () => {
      if (timer) return pause();
      if (input.value === input.max) step(0);
      button.textContent = "Pause";
      timer = setInterval(() => step(Number(input.value) + 1), (1000 * button.dataset.seconds) / input.max);
    });
    input.addEventListener("input", pause);
    return pause;
  }

  document.addEventListener("DOMContentLoaded", () => {
    for (const root of document.querySelectorAll(".explorer")) {
      start(root).catch((error) => {
        const note = Object.assign(document.createElement("p"), { className: "tr-note" });
        note.textContent = "This browser cannot run the controls, so the figure shows its default setting.";
        root.prepend(note);
        console.error(error);
      });
    }
  });
})();
