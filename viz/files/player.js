// The player. A page that holds it in an iframe talks to it by postMessage; frames count from 0.
//
//   to the player    {chalkgrad: "go", frame}              show this frame; -1 is the last
//                    {chalkgrad: "controls", shown}        show or hide the buttons and slider
//   from the player  {chalkgrad: "frame", frame, frames}   on loading, and when the frame changes
//                    {chalkgrad: "past", by}               a move beyond the end (1) or start (-1)
//                    {chalkgrad: "key", key}               a key that the player has no use for
//
// An address that ends in #3 opens the third frame.
const part = (id) => document.getElementById(id);
const { words, pause, packed } = JSON.parse(part("data").textContent);
const last = words.length - 1;
const embedded = parent !== window;
const SWIPE_PX = 40;
let at = null;
let playTimer = null;
let addressTimer = null;

// This undoes packing.py, and gives a function from a frame's index to its SVG.
async function unpack() {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  const { pieces, frames } = await new Response(stream).json();
  const joined = (n) => (Array.isArray(pieces[n]) ? pieces[n].map(joined).join("") : pieces[n]);
  return (index) => joined(frames[index]);
}
const unpacked = unpack();

function tell(chalkgrad, details) {
  if (embedded) parent.postMessage({ chalkgrad, ...details }, "*");
}

function show(index, playing = false) {
  const frame = Math.max(0, Math.min(last, index));
  clearTimeout(playTimer);
  playTimer = playing && frame < last ? setTimeout(() => show(at + 1, true), pause) : null;
  part("play").textContent = playTimer ? "Pause" : "Play";
  part("said").setAttribute("aria-live", playTimer ? "off" : "polite");
  if (frame === at) return;
  at = frame;
  unpacked.then((svg) => {
    part("stage").innerHTML = svg(at);
  });
  part("said").textContent = words[at];
  part("count").textContent = `${at + 1} / ${words.length}`;
  part("slider").value = at + 1;
  part("slider").setAttribute("aria-valuetext", `${at + 1} of ${words.length}`);
  // Not `disabled`: a button that had the focus would then swallow the arrow keys.
  for (const [id, end] of Object.entries({ restart: 0, back: 0, next: last })) {
    part(id).setAttribute("aria-disabled", at === end);
  }
  tell("frame", { frame: at, frames: words.length });
  // Browsers refuse to change the address as fast as a held key repeats.
  clearTimeout(addressTimer);
  if (!embedded) addressTimer = setTimeout(() => history.replaceState(null, "", `#${at + 1}`), 120);
}

function step(by) {
  if (at + by < 0 || at + by > last) tell("past", { by });
  show(at + by);
}

const next = () => step(1);
const back = () => step(-1);
const restart = () => show(0);
const end = () => show(last);
const play = () => (playTimer ? show(at) : show(at < last ? at : 0, true));
const followAddress = () => show((Number.parseInt(location.hash.slice(1), 10) || 1) - 1);

function full() {
  if (document.fullscreenElement) document.exitFullscreen();
  else if (document.fullscreenEnabled) document.documentElement.requestFullscreen();
}

// A presenter's clicker sends PageDown and PageUp.
const keys = {
  arrowright: next, arrowdown: next, pagedown: next, " ": next, n: next,
  arrowleft: back, arrowup: back, pageup: back, backspace: back, b: back, p: back,
  home: restart, r: restart, end, e: end, f: full, k: play,
};
addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (key === " " && event.target.matches("button")) return;
  if (!Object.hasOwn(keys, key)) return tell("key", { key: event.key });
  event.preventDefault();
  keys[key]();
});

for (const [id, action] of Object.entries({ restart, back, next, play, full })) {
  part(id).onclick = (event) => {
    // After a click, Space goes forward. It presses only a button that was reached by Tab.
    if (event.detail) event.target.blur();
    action();
  };
}
part("full").hidden = !document.fullscreenEnabled;
part("slider").oninput = (event) => show(event.target.value - 1);

// A swipe turns the page. A tap on the picture's left third goes back, and any other goes forward.
let pressed = null;
part("step").onpointerdown = (event) => {
  pressed = event.isPrimary && event.button === 0 ? event : null;
};
part("step").onpointerup = (event) => {
  if (!pressed) return;
  const [across, down] = [event.clientX - pressed.clientX, event.clientY - pressed.clientY];
  const byMouse = event.pointerType === "mouse";
  pressed = null;
  if (Math.hypot(across, down) < SWIPE_PX) {
    const onLeft = event.clientX < part("stage").clientWidth / 3;
    if (event.target === part("stage")) step(onLeft && !byMouse ? -1 : 1);
  } else if (!byMouse && Math.abs(across) > Math.abs(down)) step(-Math.sign(across));
};
// Once the reader has zoomed in, a finger moves the picture instead.
visualViewport.onresize = () => document.body.classList.toggle("zoomed", visualViewport.scale > 1.01);

addEventListener("message", ({ source, data }) => {
  if (source !== parent) return;
  if (data?.chalkgrad === "controls") part("controls").hidden = !data.shown;
  if (data?.chalkgrad === "go" && Number.isInteger(data.frame)) {
    show(data.frame < 0 ? words.length + data.frame : data.frame);
  }
});
addEventListener("hashchange", followAddress);
followAddress();
