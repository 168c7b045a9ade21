
// The saved player, which follows views/picture.js in one script. A page that holds it in an iframe
// talks to it by postMessage; frames count from 0.
//
//   to the player    {chalkgrad: "go", frame}              show this frame; -1 is the last
//                    {chalkgrad: "controls", shown}        show or hide the buttons and slider
//   from the player  {chalkgrad: "frame", frame, frames}   on loading, and when the frame changes
//                    {chalkgrad: "past", by}               a move beyond the end (1) or start (-1)
//                    {chalkgrad: "key", key}               a key that the player has no use for
//
// An address that ends in #3 opens the third frame.
const saved = JSON.parse(document.getElementById("data").textContent);
const embedded = parent !== window;
let push = null;
let addressTimer = null;

function inAddress() {
  const number = Number.parseInt(location.hash.slice(1), 10);
  return Number.isNaN(number) ? saved.at : number - 1;
}

for (const chalkgrad of embedded ? ["frame", "past", "key"] : []) {
  document.body.addEventListener(chalkgrad, ({ detail }) => parent.postMessage({ chalkgrad, ...detail }, "*"));
}
document.body.addEventListener("frame", ({ detail }) => {
  // Browsers refuse to change the address as fast as a held key repeats.
  clearTimeout(addressTimer);
  if (!embedded) addressTimer = setTimeout(() => history.replaceState(null, "", `#${detail.frame + 1}`), 120);
});
addEventListener("message", ({ source, data }) => {
  if (source !== parent) return;
  if (data?.chalkgrad === "controls") document.getElementById("controls").hidden = !data.shown;
  if (data?.chalkgrad === "go" && Number.isInteger(data.frame)) {
    push({ at: data.frame < 0 ? saved.total + data.frame : data.frame });
  }
});
addEventListener("hashchange", () => push({ at: inAddress() }));

function listen(callback) {
  push = callback;
}
// biome-ignore lint/correctness/noUndeclaredVariables: views/picture.js declares it
mount(document.body, { ...saved, at: inAddress() }, { listen });
