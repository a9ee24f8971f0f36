// Speaking a text, and transcribing a file.

import { byId, call } from "./api.js";

/** Shows what the work gives, or why it failed. */
async function report(id, work) {
  const show = (kind, text) => Object.assign(byId(id), { className: kind, textContent: text });
  show("quiet", "Working…");
  await work().then((text) => show("", text), (error) => show("error", error.message));
}

byId("speak-form").addEventListener("submit", (event) => {
  event.preventDefault();
  report("speak-result", async () => {
    const request = { model: byId("speak-model").value, voice: byId("voice").value, input: byId("speak-text").value };
    const sound = await (await call("v1/audio/speech", request)).blob();
    URL.revokeObjectURL(byId("sound").src);
    Object.assign(byId("sound"), { src: URL.createObjectURL(sound), hidden: false, autoplay: true });
    return "";
  });
});

byId("recording").addEventListener("change", () => {
  const [file] = byId("recording").files;
  if (!file) return;
  const form = new FormData();
  form.append("model", byId("transcribe-model").value);
  form.append("file", file);
  report("transcript", async () => (await (await call("v1/audio/transcriptions", form)).json()).text || "No speech was heard.");
});
