// The Play button of a time slider.
/* exported makePlayer */

/**
 * Play starts from the beginning, unless the reader has paused or has moved the slider.
 * `go` moves the slider to a position, or returns false if that picture is not ready.
 * @param {HTMLElement} button
 * @param {HTMLInputElement} input
 * @param {(position: number) => boolean} go
 */
function makePlayer(button, input, go) {
  const last = Number(input.max);
  const positionsPerMs = last / (1000 * Number(button.dataset.seconds));
  let request = 0;
  let resumes = false;

  function pause() {
    cancelAnimationFrame(request);
    request = 0;
    button.textContent = "Play";
  }

  function play() {
    let reached = resumes && Number(input.value) < last ? Number(input.value) : 0;
    let before = NaN;
    let hasBegun = false;
    resumes = true;
    button.textContent = "Pause";
    /** @param {number} now */
    function tick(now) {
      // After a stall, or in a hidden tab, carry on instead of leaping ahead.
      const next = hasBegun ? Math.min(reached + positionsPerMs * Math.min(now - before, 100), last) : reached;
      before = now;
      if (go(Math.round(next))) {
        reached = next;
        hasBegun = true;
      }
      if (hasBegun && reached === last) pause();
      else request = requestAnimationFrame(tick);
    }
    request = requestAnimationFrame(tick);
  }

  button.addEventListener("click", () => (request ? pause() : play()));
  input.addEventListener("input", () => {
    pause();
    resumes = true;
  });
  return {
    rewind() {
      pause();
      resumes = false;
    },
  };
}
