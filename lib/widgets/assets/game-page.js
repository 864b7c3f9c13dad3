// Starts the mystery game in a built page, which carries all of its cases.

/** @param {HTMLElement} root */
async function startGameInPage(root) {
  const bytes = Uint8Array.from(atob(one(root, "script").textContent ?? ""), (character) => character.charCodeAt(0));
  const unzipped = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  /** @type {{rules: GameRules, cases: Record<number, GameCase>}} */
  const { rules, cases } = await new Response(unzipped).json();
  await startGame(root, rules, async (seed) => cases[seed], bookMemory);
}

document.addEventListener("DOMContentLoaded", () => all(document, ".mystery-game").forEach(startGameInPage));
