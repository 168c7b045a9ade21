// One section shows at a time, and the address names it. Without this script the page scrolls.
"use strict";
const slides = [...document.querySelectorAll("section")];
const modes = document.documentElement.classList;
const control = (name) => document.querySelector(`.controls [data-do=${name}]`);
const panel = () => document.querySelector("dialog[open]");
const picture = () => slides[at].querySelector(".picture");
const codePanel = () => document.getElementById("code:" + slides[at].dataset.step);
const sameStep = (i, j) => slides[i]?.dataset.step && slides[i].dataset.step === slides[j]?.dataset.step;
const starts = slides.flatMap((_, i) => (sameStep(i, i - 1) ? [] : [i]));
const framesHere = () => slides.filter((slide, i) => sameStep(i, at) && slide.matches(".frame"));
let at = 0, timer = null;

function show(index, playing = false) {
  if (!slides[index]) return;
  // A figure that has been zoomed and dragged stays put from frame to frame.
  const dragged = sameStep(index, at) && picture() && [picture().scrollLeft, picture().scrollTop];
  slides[at].classList.remove("current");
  at = index;
  slides[at].classList.add("current");
  if (dragged) picture()?.scrollTo(...dragged);
  else centre();
  for (const near of slides.slice(Math.max(0, at - 2), at + 6)) load(near);

  const frames = framesHere();
  clearTimeout(timer);
  timer = playing && slides[at] !== frames.at(-1) ? setTimeout(() => show(at + 1, true), pause(frames)) : null;
  control("play").textContent = timer ? "Pause" : "Play";
  control("play").hidden = !slides[at].matches(".frame");
  control("zoom").hidden = !picture();
  control("code").hidden = !codePanel();
  if (!timer) announce();
}

function centre() {
  const box = picture();
  box?.scrollTo((box.scrollWidth - box.clientWidth) / 2, (box.scrollHeight - box.clientHeight) / 2);
}

// Pictures are loaded ahead, so that frames don't flicker.
const load = (part) => {
  for (const image of part.querySelectorAll("img")) image.loading = "eager";
};
// A run of frames takes about 12 seconds, and no frame more than 2.
const pause = (frames) => Math.min(2000, Math.max(50, 12000 / frames.length));

function announce() {
  const words = [slides[at].querySelector("h1, h2").textContent, slides[at].querySelector("img")?.alt];
  document.getElementById("deck:said").textContent = words.filter(Boolean).join(". ");
  try {
    history.replaceState(null, "", "#" + slides[at].id);
  } catch {
    setTimeout(announce, 1000); // Browsers limit how often the address may change.
  }
}

function followAddress() {
  panel()?.close();
  const hash = location.hash.replace(/:1$/, ""); // A step's first frame has no number.
  const named = (slide) => ["#" + slide.id, "#" + encodeURI(slide.id)].includes(hash);
  show(Math.max(0, slides.findIndex(named)));
}

// A jump is an entry in the history, so that Back undoes it. Turning a page is not.
function jump(index) {
  if (index !== at) history.pushState(null, "");
  show(index);
}

const actions = {
  next: () => show(at + 1),
  back: () => show(at - 1),
  nextStep: () => show(starts.find((i) => i > at)),
  backStep: () => show(starts.findLast((i) => i < at)),
  contents: () => jump(0),
  end: () => jump(slides.length - 1),
  play() {
    if (!slides[at].matches(".frame")) return;
    const frames = framesHere();
    frames.forEach(load);
    show(slides[at] === frames.at(-1) ? slides.indexOf(frames[0]) : at, !timer);
  },
  zoom() {
    control("zoom").ariaPressed = modes.toggle("zoomed");
    centre();
  },
  blank: () => modes.toggle("blank"),
  full() {
    if (document.fullscreenElement) document.exitFullscreen();
    else if (document.fullscreenEnabled) document.documentElement.requestFullscreen();
  },
  escape: () => modes.contains("zoomed") && actions.zoom(),
  code: () => openPanel(codePanel()),
  open: (button) => openPanel(document.getElementById(button.value)),
  close: () => panel().close(),
  copy(button) {
    // Unlike navigator.clipboard, this also works on a course's plain http server.
    getSelection().selectAllChildren(panel().querySelector("code"));
    button.textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl+C";
    if (button.textContent === "Copied") getSelection().removeAllRanges();
    setTimeout(() => (button.textContent = "Copy"), 2000);
  },
};

function openPanel(dialog) {
  show(at); // which stops any playing
  panel()?.close();
  dialog?.showModal();
}

// A presenter's clicker sends PageDown and PageUp, and "b" or "." to blank the screen.
const keys = {
  arrowright: "next", pagedown: "next", " ": "next",
  arrowleft: "back", pageup: "back", backspace: "back",
  arrowdown: "nextStep", arrowup: "backStep", home: "contents", end: "end", escape: "escape",
  k: "play", c: "code", z: "zoom", f: "full", b: "blank", ".": "blank",
};
addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (!Object.hasOwn(keys, key) || event.ctrlKey || event.metaKey || event.altKey) return;
  if (panel()) {
    // The browser scrolls the code, and closes the panel on Esc.
    if (key === "c") actions.close();
    else if (key !== " ") panel().querySelector(".listing").focus();
    return;
  }
  event.preventDefault();
  if (modes.contains("blank")) actions.blank();
  else actions[key === " " && event.shiftKey ? "back" : keys[key]]();
});
// Space turns the page, and does not also press the button that was last clicked.
addEventListener("keyup", (event) => event.key === " " && !panel() && event.preventDefault());

addEventListener("click", ({ target, clientX }) => {
  const button = target.closest("[data-do]");
  const isSelecting = !getSelection().isCollapsed && !target.closest(".picture");
  if (modes.contains("blank")) actions.blank();
  else if (button) actions[button.dataset.do](button);
  else if (isSelecting) return;
  else if (target === panel()) actions.close(); // Only its backdrop is the dialog itself.
  else if (target.closest("section") && !target.closest("a, pre, nav")) {
    actions[clientX < innerWidth / 4 ? "back" : "next"]();
  }
});

// Whether something under the pointer can scroll, or the page is pinched, so the gesture is taken.
function scrolls(element, size) {
  if (!element) return visualViewport.scale > 1.01;
  const overflows = element["scroll" + size] > element["client" + size] + 1;
  return (overflows && getComputedStyle(element).overflow === "auto") || scrolls(element.parentElement, size);
}

let touch = null;
addEventListener("touchstart", ({ touches, target }) => {
  touch = touches.length === 1 && !panel() && !scrolls(target, "Width") ? touches[0] : null;
});
addEventListener("touchend", ({ changedTouches: [end] }) => {
  if (!touch) return;
  const across = end.clientX - touch.clientX, down = end.clientY - touch.clientY;
  if (Math.abs(across) > Math.max(40, 2 * Math.abs(down))) actions[across < 0 ? "next" : "back"]();
});

// A trackpad sends a long run of events for one flick, which turns one page.
let lastWheel = -Infinity;
addEventListener("wheel", ({ target, deltaY, ctrlKey, timeStamp }) => {
  if (!deltaY || ctrlKey || panel() || scrolls(target, "Height")) return;
  if (timeStamp - lastWheel > 120) actions[deltaY > 0 ? "next" : "back"]();
  lastWheel = timeStamp;
});

addEventListener("hashchange", followAddress);
addEventListener("beforeprint", () => load(document));
// A CSS counter would skip the slides that are hidden.
slides.forEach((slide, i) => {
  slide.querySelector("footer")?.setAttribute("data-number", i + 1);
});
control("full").hidden = !document.fullscreenEnabled;
modes.add("paged");
followAddress();
