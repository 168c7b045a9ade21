// A picture, or frames with the player's controls. A saved player is this view too.
//
// The opening has {colors, shape, pause, first, last, total, at}, where a stepper's first frame is
// -1, its inputs. Then it has either every frame, as {words, packed}, or the current one, as
// {serial, said, svg}, and Python is asked for the others. A lone picture is `still`.
//
// `root` hears of each move, as the events "frame", "past" and "key" that player.js describes.
const PARTS = `
<main id="step"><div id="stage"></div><p id="said" aria-live="polite" aria-atomic="true"></p></main>
<nav id="controls" aria-label="Steps">
  <button id="restart" title="Home">Restart</button>
  <button id="back" title="Left arrow" aria-label="Back">← Back</button>
  <button id="next" title="Right arrow or space" aria-label="Next">Next →</button>
  <button id="play" title="K">Play</button>
  <input id="slider" type="range" aria-label="Step" autocomplete="off">
  <span id="count" aria-hidden="true"></span>
  <button id="full" title="F">Full screen</button>
</nav>`;
const SWIPE_PX = 40;

// This undoes packing.py, and gives a function from a frame's index to its SVG.
async function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  const { pieces, frames } = await new Response(stream).json();
  const joined = (n) => (Array.isArray(pieces[n]) ? pieces[n].map(joined).join("") : pieces[n]);
  return (index) => joined(frames[index]);
}

export function mount(root, opening, link) {
  const { colors, shape, pause, first, last, total, words, packed } = opening;
  const player = Object.assign(document.createElement("div"), { id: "player", innerHTML: PARTS });
  root.append(player);
  const part = (id) => player.querySelector(`#${id}`);
  const tell = (type, detail) => root.dispatchEvent(new CustomEvent(type, { detail }));
  const hasWindow = Boolean(getComputedStyle(player).getPropertyValue("--page-height"));
  const mounted = new AbortController();
  const on = (target, type, action) => target.addEventListener(type, action, { signal: mounted.signal });
  const unpacked = packed && unpack(packed);
  let at = null; // the frame that is wanted, which may not have come yet
  let latest = { serial: -1 }; // Frames from Python are numbered, since a reply and a push can cross.
  let isAsking = false;
  let playTimer = null;

  for (const [name, value] of Object.entries({ ...colors, shape })) {
    player.style.setProperty(`--${name}`, value);
  }
  player.classList.toggle("inline", !hasWindow);
  player.classList.toggle("still", Boolean(opening.still));
  if (!hasWindow) player.tabIndex = 0;
  Object.assign(part("slider"), { min: first + 1, max: last + 1 });

  function mark(frame) {
    at = frame;
    part("count").textContent = `${at + 1} / ${total}`;
    part("slider").value = at + 1;
    part("slider").setAttribute("aria-valuetext", `${at + 1} of ${total}`);
    // Not `disabled`: a button that had the focus would then swallow the arrow keys.
    for (const [id, end] of Object.entries({ restart: first, back: first, next: last })) {
      part(id).setAttribute("aria-disabled", at === end);
    }
  }

  function receive(frame) {
    if (frame.serial <= latest.serial) return;
    latest = frame;
    part("stage").innerHTML = frame.svg;
    part("said").textContent = frame.said;
    if (!isAsking) mark(frame.at);
  }

  // One request at a time, so that a held key skips frames and never runs ahead of Python.
  async function ask() {
    if (isAsking) return;
    isAsking = true;
    try {
      for (let asked = null; asked !== at; ) {
        asked = at;
        receive(await link.send({ go: asked }));
      }
    } catch {
      setPlaying(false); // The shell has said what is wrong.
    }
    isAsking = false;
    mark(latest.at);
  }

  function setPlaying(playing) {
    clearTimeout(playTimer);
    playTimer = playing ? setTimeout(() => show(isAsking ? at : at + 1, true), pause) : null;
    part("play").textContent = playing ? "Pause" : "Play";
    part("said").setAttribute("aria-live", playing ? "off" : "polite");
  }

  function show(index, playing = false) {
    const frame = Math.max(first, Math.min(last, index));
    setPlaying(playing && frame < last);
    if (frame === at) return;
    mark(frame);
    if (!packed) return ask();
    unpacked.then((svg) => {
      part("stage").innerHTML = svg(at - first);
    });
    part("said").textContent = words[at - first];
    tell("frame", { frame: at, frames: total });
  }

  function step(by) {
    if (at + by < first || at + by > last) tell("past", { by });
    show(at + by);
  }

  const next = () => step(1);
  const back = () => step(-1);
  const restart = () => show(first);
  const end = () => show(last);
  const play = () => (playTimer ? show(at) : show(at < last ? at : first, true));

  // With the whole document on the screen, it stays so when a later picture replaces this one.
  const screen = hasWindow ? document.documentElement : player;
  const followScreen = () => player.classList.toggle("full", screen.matches(":fullscreen"));
  function full() {
    if (document.fullscreenElement) document.exitFullscreen();
    else if (document.fullscreenEnabled) screen.requestFullscreen();
  }
  on(document, "fullscreenchange", followScreen);
  followScreen();

  // A presenter's clicker sends PageDown and PageUp.
  const keys = {
    arrowright: next, arrowdown: next, pagedown: next, " ": next, n: next,
    arrowleft: back, arrowup: back, pageup: back, backspace: back, b: back, p: back,
    home: restart, r: restart, end, e: end, f: full, k: play,
  };
  on(hasWindow ? window : player, "keydown", (event) => {
    const key = event.key.toLowerCase();
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (key === " " && event.composedPath()[0].matches("button")) return;
    if (!Object.hasOwn(keys, key)) return tell("key", { key: event.key });
    event.preventDefault();
    keys[key]();
  });

  for (const [id, action] of Object.entries({ restart, back, next, play, full })) {
    part(id).onclick = (event) => {
      // After a click, Space goes forward. It presses only a button that was reached by Tab.
      if (event.detail && hasWindow) event.target.blur();
      else if (event.detail) player.focus();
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
      const onLeft = event.offsetX < part("stage").clientWidth / 3;
      if (event.target === part("stage")) step(onLeft && !byMouse ? -1 : 1);
    } else if (!byMouse && Math.abs(across) > Math.abs(down)) step(-Math.sign(across));
  };
  // Once the reader has zoomed in, a finger moves the picture instead.
  on(visualViewport, "resize", () => player.classList.toggle("zoomed", visualViewport.scale > 1.01));

  link.listen((frame) => (packed ? show(frame.at) : receive(frame)));
  if (packed) show(opening.at);
  else receive(opening);
  return () => {
    mounted.abort();
    clearTimeout(playTimer);
  };
}
