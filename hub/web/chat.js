// The chat box.

import { byId, call, element } from "./api.js";

let messages = [];
let replying = null;
let attached = [];  // The data URLs of the pictures for the next message.
let attaching = Promise.resolve();

async function* chunksOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ""; ; ) {
    const { value, done } = await reader.read();
    if (done) throw new Error("the reply broke off");
    const events = (rest + value).split("\n\n");
    rest = events.pop();
    for (const event of events) {
      if (event === "data: [DONE]") return;
      const chunk = JSON.parse(event.slice("data: ".length));
      if (chunk.error) throw new Error(chunk.error.message);
      yield chunk.choices[0];
    }
  }
}

function show(kind, ...children) {
  const shown = byId("messages").appendChild(element("p", kind, ...children));
  byId("messages").scrollTop = byId("messages").scrollHeight;
  return shown;
}

const imageOf = (url) => Object.assign(element("img", ""), { src: url, alt: "Your picture" });

/** Each turn sends all of the conversation's pictures again, so a large file is shrunk to stay within a request. */
async function urlOf(file) {
  const [LARGE_FILE, LONGEST_SIDE] = [2 ** 20, 2048];
  if (!/^image\/(png|jpeg|webp)$/.test(file.type)) throw new Error("it isn't a PNG, JPEG or WebP picture");
  const bitmap = await createImageBitmap(file);
  if (file.size <= LARGE_FILE) {
    return new Promise((resolve, reject) => {
      const reader = Object.assign(new FileReader(), { onload: () => resolve(reader.result), onerror: () => reject(reader.error) });
      reader.readAsDataURL(file);
    });
  }
  const scale = Math.min(1, LONGEST_SIDE / Math.max(bitmap.width, bitmap.height));
  const [width, height] = [bitmap.width, bitmap.height].map((side) => Math.max(1, Math.round(side * scale)));
  const canvas = Object.assign(element("canvas", ""), { width, height });
  const pen = Object.assign(canvas.getContext("2d"), { fillStyle: "white", imageSmoothingQuality: "high" });
  pen.fillRect(0, 0, width, height);
  pen.drawImage(bitmap, 0, 0, width, height);
  return canvas.toDataURL("image/jpeg", 0.9);
}

const chooser = Object.assign(element("input", ""), { type: "file", accept: "image/png,image/jpeg,image/webp", multiple: true, hidden: true });
const choose = Object.assign(element("button", "", "Add a picture"), { onclick: () => chooser.click() });
const hint = element("span", "quiet", "or drop or paste one here, for a vision model");
const tray = Object.assign(element("div", ""), { id: "attached" });
byId("chat-form").after(tray);

function setAttached(urls) {
  attached = urls;
  const remover = (url, index) =>
    Object.assign(element("button", "picture", imageOf(url)), { title: "Remove this picture", onclick: () => setAttached(attached.toSpliced(index, 1)) });
  tray.replaceChildren(...urls.map(remover), chooser, choose, urls.length ? "" : hint);
}
setAttached([]);

/** One after another, so that they keep their order. */
function attach(files) {
  for (const file of [...files]) {
    attaching = attaching
      .then(() => urlOf(file))
      .then((url) => setAttached([...attached, url]), (error) => show("error", `${file.name}: ${error.message}`));
  }
}

chooser.addEventListener("change", () => {
  attach(chooser.files);
  chooser.value = "";
});

byId("prompt").addEventListener("paste", (event) => {
  if (!event.clipboardData.types.includes("text/plain")) attach(event.clipboardData.files);
});

for (const name of ["dragover", "dragleave", "drop"]) {
  byId("chat").addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    byId("chat").classList.toggle("dropping", name === "dragover");
    if (name === "drop") attach(event.dataTransfer.files);
  });
}

async function send(text, pictures) {
  const conversation = messages;
  const parts = pictures.map((url) => ({ type: "image_url", image_url: { url } }));
  const asked = [...conversation, { role: "user", content: parts.length ? [...parts, { type: "text", text }] : text }];
  show("user", ...pictures.map(imageOf), text);
  const reply = show("assistant", "");
  try {
    const request = { model: byId("chat-model").value, messages: asked, stream: true };
    for await (const choice of chunksOf(await call("v1/chat/completions", request, replying.signal))) {
      reply.textContent += choice.delta.content ?? "";
      byId("messages").scrollTop = byId("messages").scrollHeight;
      if (choice.finish_reason === "length") show("quiet", "The reply has reached its limit.");
    }
  } catch (error) {
    if (error.name !== "AbortError") show("error", error.message);
  }
  if (reply.textContent) conversation.push(asked.at(-1), { role: "assistant", content: reply.textContent });
  else reply.remove();
}

byId("chat-form").addEventListener("submit", async (event) => {
  event.preventDefault();
  if (replying) return replying.abort();
  await attaching;
  const [text, pictures] = [byId("prompt").value, attached];
  if (replying || (!text.trim() && !pictures.length)) return;
  byId("prompt").value = "";
  setAttached([]);
  replying = new AbortController();
  byId("send").textContent = "Stop";
  await send(text, pictures);
  replying = null;
  byId("send").textContent = "Send";
});

byId("prompt").addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  if (!replying) byId("chat-form").requestSubmit();
});

byId("clear").addEventListener("click", () => {
  replying?.abort();
  messages = [];
  setAttached([]);
  byId("messages").replaceChildren();
});
