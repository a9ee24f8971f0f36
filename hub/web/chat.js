// The chat box.

import { byId, call, element } from "./api.js";

let messages = [];
let replying = null;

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

function show(kind, text) {
  const shown = byId("messages").appendChild(element("p", kind, text));
  byId("messages").scrollTop = byId("messages").scrollHeight;
  return shown;
}

async function send(content) {
  const conversation = messages;
  const asked = [...conversation, { role: "user", content }];
  show("user", content);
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
  const content = byId("prompt").value;
  if (!content.trim()) return;
  byId("prompt").value = "";
  replying = new AbortController();
  byId("send").textContent = "Stop";
  await send(content);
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
  byId("messages").replaceChildren();
});
