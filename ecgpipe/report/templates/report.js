"use strict";
const everyDetails = document.querySelectorAll("details");

// A link repeats its figure's address, which would double the page's size if it were written out.
for (const link of document.querySelectorAll("a[download]")) link.href = link.closest("figure").querySelector("img").src;

// Decoding every figure would take seconds, so those of a closed topic wait until it opens.
function loadShownFigures() {
  for (const image of document.images) if (!image.closest("details:not([open])")) image.loading = "eager";
}
document.addEventListener("toggle", loadShownFigures, true);
loadShownFigures();

function reveal(hash) {
  const target = document.getElementById(decodeURIComponent(hash.slice(1)));
  if (!target?.matches("details")) return;
  target.open = true;
  target.scrollIntoView();
}
document.addEventListener("click", ({ target }) => target.matches("a[href^='#']") && reveal(target.hash));
addEventListener("hashchange", () => reveal(location.hash));
reveal(location.hash);

document.querySelector("nav button").addEventListener("click", ({ target }) => {
  const opens = target.textContent === "Open all";
  for (const details of everyDetails) details.open = opens;
  target.textContent = opens ? "Close all" : "Open all";
});

// A printout holds what is open, and every leaderboard.
addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll(".leaderboard")) details.open = true;
  loadShownFigures();
});
