// Finding and reading the text in a picture, with its boxes drawn over it.

import { byId, call, element } from "./api.js";

const SVG = "http://www.w3.org/2000/svg";
const LONGEST_SHOWN = 2000;

let file = null;
let running = null;

function say(kind, text) {
  Object.assign(byId("ocr-result"), { className: kind, textContent: text });
}

/** The browser turns it as its EXIF says, as the hub does. */
async function showPicture(shown, width, height, signal) {
  const bitmap = await createImageBitmap(shown);
  signal.throwIfAborted();
  const scale = Math.min(1, LONGEST_SHOWN / Math.max(width, height));
  const canvas = Object.assign(byId("ocr-picture"), { width: Math.ceil(width * scale), height: Math.ceil(height * scale) });
  canvas.getContext("2d").drawImage(bitmap, 0, 0, canvas.width, canvas.height);
  bitmap.close();
  // A tall picture narrows to fit the window.
  byId("ocr-view").style.maxWidth = `${(70 * width) / height}vh`;
  byId("ocr-boxes").setAttribute("viewBox", `0 0 ${width} ${height}`);
  byId("ocr-view").hidden = false;
}

/** Pointing at a line's box or its text marks both. */
function showLine({ box, score, text }) {
  const outline = document.createElementNS(SVG, "polygon");
  outline.setAttribute("points", box.join(" "));
  outline.appendChild(document.createElementNS(SVG, "title")).textContent = `${text} (${score.toFixed(2)})`.trim();
  const row = Object.assign(element("li", "", text), { dir: "auto" });
  for (const part of [outline, row]) {
    for (const event of ["pointerenter", "pointerleave"]) {
      part.addEventListener(event, () => [outline, row].forEach((one) => one.classList.toggle("marked", event === "pointerenter")));
    }
  }
  byId("ocr-boxes").append(outline);
  if (text) byId("ocr-lines").append(row);
}

async function findText() {
  if (!file) return;
  running?.abort();
  const { signal } = (running = new AbortController());
  byId("ocr-view").hidden = true;
  for (const id of ["ocr-boxes", "ocr-lines"]) byId(id).replaceChildren();
  say("quiet", "Working…");
  const form = new FormData();
  form.append("model", byId("ocr-detector").value);
  if (byId("ocr-recognizer").value) form.append("recognizer", byId("ocr-recognizer").value);
  form.append("file", file);
  try {
    const { width, height, lines } = await (await call("hub/ocr", form, signal)).json();
    await showPicture(file, width, height, signal);
    lines.forEach(showLine);
    say("quiet", lines.length ? `${lines.length} ${lines.length === 1 ? "line" : "lines"}` : "No text was found.");
  } catch (error) {
    if (!signal.aborted) say("error", error.message);
  }
}

function take(files) {
  file = files[0] ?? file;
  findText();
}

byId("ocr-file").addEventListener("change", () => take(byId("ocr-file").files));
for (const id of ["ocr-detector", "ocr-recognizer"]) byId(id).addEventListener("change", findText);
byId("ocr").addEventListener("dragover", (event) => event.preventDefault());
byId("ocr").addEventListener("drop", (event) => {
  event.preventDefault();
  byId("ocr-file").files = event.dataTransfer.files;
  take(event.dataTransfer.files);
});

/** Each choice is [label, value]. */
function offer(id, choices) {
  const select = byId(id);
  if (JSON.stringify([...select.options].map((one) => one.value)) === JSON.stringify(choices.map(([, value]) => value))) return;
  const chosen = select.value;
  select.replaceChildren(...choices.map(([label, value]) => new Option(label, value, false, Boolean(value) && value === chosen)));
}

/** The names of the vision models that find or read text, and so can't chat. */
export let ocrModels = [];

async function refresh() {
  const { detectors, recognizers } = await (await call("hub/ocr/models")).json();
  offer("ocr-detector", detectors.map((name) => [name, name]));
  offer("ocr-recognizer", [...recognizers.map((name) => [name, name]), ["Boxes only", ""]]);
  byId("ocr").hidden = !detectors.length;
  ocrModels = [...detectors, ...recognizers];
}

/** A hub that doesn't answer is reported by status.js. */
async function keepFresh() {
  if (!document.hidden) await refresh().catch(() => {});
  setTimeout(keepFresh, 1000);
}

keepFresh();
