"use strict";
const everyDetails = document.querySelectorAll("details");

// A link repeats its figure's address, which would double the page's size if it were written out.
for (const link of document.querySelectorAll("a[download]")) link.href = link.closest("figure").querySelector("img").src;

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
  for (const image of document.querySelectorAll("details[open] img")) image.loading = "eager";
});
