// Without this script the page still scrolls, one slide at a time.
"use strict";
const slides = [...document.querySelectorAll("section")];
const current = () => Math.round(scrollY / slides[0].getBoundingClientRect().height);
const firstFrames = slides.flatMap((slide, i) => (/:\d+$/.test(slide.id) ? [] : [i]));

const show = (index) => slides[index]?.scrollIntoView();
const next = () => show(current() + 1);
const back = () => show(current() - 1);
const code = () => slides[current()].querySelector("details")?.toggleAttribute("open");
const bare = () => document.body.classList.toggle("bare");
const full = () =>
  document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen();

// A presenter's clicker sends PageDown and PageUp.
const keys = {
  ArrowRight: next, PageDown: next, " ": next,
  ArrowLeft: back, PageUp: back, Backspace: back,
  ArrowDown: () => show(firstFrames.find((i) => i > current())),
  ArrowUp: () => show(firstFrames.findLast((i) => i < current())),
  Home: () => show(0), End: () => show(slides.length - 1),
  c: code, C: code, z: bare, Z: bare, f: full, F: full,
};
addEventListener("keydown", (event) => {
  if (!Object.hasOwn(keys, event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
  if (document.querySelector(":popover-open")) return; // The keys scroll the script instead.
  event.preventDefault();
  keys[event.key]();
});
// Space always goes forward, and does not also press the button that was last clicked.
addEventListener("keyup", (event) => event.key === " " && event.preventDefault());

// Keep the address on the current slide, and load the next pictures so that frames don't flicker.
let shown = -1;
addEventListener("scroll", () => {
  if (shown === current()) return;
  shown = current();
  history.replaceState(null, "", "#" + slides[shown].id);
  for (const slide of slides.slice(Math.max(0, shown - 2), shown + 4)) {
    for (const image of slide.querySelectorAll("img")) image.loading = "eager";
  }
});
