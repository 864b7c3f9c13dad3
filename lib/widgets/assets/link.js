// An address that carries a setting: page.html?link=1&set.push=35+N·m#explorer-2. The 1 is its version.
// It holds the values as they are written, so it outlives a change in the number of positions.
/* exported offerLink, linkedSetting */

/** @type {(root: HTMLElement, controls: Controls) => void} */
function offerLink(root, controls) {
  addButton(root, "Link", async (button) => {
    const setting = controls.get();
    const fields = controls.tracks.map(({ name, texts }, i) => [`set.${name}`, texts[setting[i]]]);
    history.replaceState(null, "", `?${new URLSearchParams([["link", "1"], ...fields])}#${root.id}`);
    try {
      await navigator.clipboard.writeText(location.href);
      button.textContent = "Copied";
    } catch {
      button.textContent = "In the address bar";
    }
    setTimeout(() => (button.textContent = "Link"), 2500);
  });
}

/**
 * The setting in the page's address, if it is for this explorer. What it does not give keeps its default.
 * @type {(root: HTMLElement, tracks: Track[]) => number[] | null}
 */
function linkedSetting(root, tracks) {
  const fields = new URLSearchParams(location.search);
  if (fields.get("link") !== "1" || location.hash !== `#${root.id}`) return null;
  /** @param {string} text */
  const number = (text) => parseFloat(text.replace("−", "-"));
  return tracks.map(({ name, texts, start }) => {
    const wanted = fields.get(`set.${name}`) ?? "";
    if (texts.includes(wanted)) return texts.indexOf(wanted);
    if (!root.querySelector(`[type="range"][name="${name}"]`) || !Number.isFinite(number(wanted))) return start;
    const distances = texts.map((text) => Math.abs(number(text) - number(wanted)));
    return distances.indexOf(Math.min(...distances));
  });
}
