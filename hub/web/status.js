// The models, the memory, the yields and the kernels, kept up to date.

import { byId, call, element } from "./api.js";
import { ocrModels } from "./ocr.js";

const LABELS = {
  kv_cache: "KV cache", recurrent_state: "recurrent state", vision_tower: "vision tower", others: "other programs",
  trim_pool: "freed pooled buffers", drop_cached: "dropped what was cached for", shrink_context: "shrank the context of",
  drop_tower: "freed the vision tower of", unload: "unloaded", grow_context: "grew the context of", failed_allocation: "failed allocation", room: "room to grow",
};
const label = (name) => LABELS[name] ?? name;
const size = (bytes) => (bytes >= 2 ** 30 ? `${(bytes / 2 ** 30).toFixed(2)} GiB` : `${(bytes / 2 ** 20).toFixed(1)} MiB`);

/** Each part is [kind, bytes, whose]. */
function bar(parts) {
  const shown = parts.filter(([, bytes]) => bytes > 0);
  const totals = new Map();
  const segments = shown.map(([kind, bytes, whose]) => {
    totals.set(kind, (totals.get(kind) ?? 0) + bytes);
    const segment = element("span", kind);
    segment.style.flexGrow = bytes;
    segment.title = `${whose ? `${whose}: ` : ""}${label(kind)}, ${size(bytes)}`;
    return segment;
  });
  const keys = [...totals].map(([kind, bytes]) => element("span", "", element("i", kind), `${label(kind)} ${size(bytes)}`));
  return [element("div", "bar", ...segments), element("div", "legend", ...keys)];
}

const partsOf = (model) => Object.entries(model.memory).map(([kind, bytes]) => [kind, bytes, model.id]);

function deviceBar(device, models) {
  const reserve = Math.min(device.reserve, device.free);
  return bar([
    ...models.flatMap(partsOf),
    ["overhead", device.hub - device.hub_parts.models],
    ["free", device.free - reserve],
    ["reserve", reserve],
    ["others", device.others],
  ]);
}

let actionProblem = "";

function button(text, verb, body) {
  const made = element("button", "", text);
  made.addEventListener("click", async () => {
    actionProblem = "";
    await call(`hub/models/${verb}`, body).catch((error) => (actionProblem = error.message));
  });
  return made;
}

function modelCard(model) {
  const facts = [model.state, model.pinned && "pinned", model.context && `context ${model.context}`, model.requests && `${model.requests} running`];
  const loaded = model.state === "loaded";
  const title = element(
    "div", "title",
    element("b", "", model.id),
    element("span", "quiet", facts.filter(Boolean).join(" · ")),
    button(loaded ? "Unload" : "Load", loaded ? "unload" : "load", { model: model.id }),
    button(model.pinned ? "Unpin" : "Pin", "pin", { model: model.id, pinned: !model.pinned }),
  );
  return element("div", "model", title, ...(model.bytes ? bar(partsOf(model)) : []));
}

function modelSections(byType) {
  const types = Object.entries(byType).filter(([, models]) => models.length);
  if (!types.length) return [element("section", "quiet", "No models yet. Get one with: spate-hub pull OWNER/NAME")];
  return types.map(([type, models]) =>
    element("section", "", element("h2", "", `${type[0].toUpperCase()}${type.slice(1)} models`), ...models.map(modelCard)));
}

function eventRow(event) {
  const cells = [new Date(event.time * 1000).toLocaleTimeString(), label(event.cause), `${label(event.step)} ${event.model ?? ""}`, size(event.bytes)];
  return element("tr", "", ...cells.map((text) => element("td", "", text)));
}

const drawn = new Map();

/** Only what has changed is drawn again, so that focus and selections stay. */
function draw(id, data, children) {
  const text = JSON.stringify(data);
  if (drawn.get(id) === text) return false;
  byId(id).replaceChildren(...children(data));
  drawn.set(id, text);
  return true;
}

/** Fills a list to choose from, whose section shows only when there is a model for it. Gives whether it has changed. */
function offer(id, names) {
  const chosen = byId(id).value;
  if (id.endsWith("-model")) byId(id).closest("section").hidden = !names.length;
  return draw(id, names, () => names.map((name) => new Option(name, name, false, name === chosen))) && names.length > 0;
}

async function refresh() {
  const [{ models, device, events }, { kernels }] = await Promise.all(["hub/models", "hub/kernels"].map(async (path) => (await call(path)).json()));
  byId("device").textContent = `${device.name} · ${device.backend} · ${size(device.total)}`;
  draw("memory", [device, Object.values(models).flat()], (both) => deviceBar(...both));
  draw("models", models, modelSections);
  draw("events", events.slice(-8).reverse(), (all) => (all.length ? all.map(eventRow) : [element("tr", "quiet", element("td", "", "None yet"))]));
  draw("kernels", kernels, (all) => (all.length ? all : ["None yet"]).map((id) => element("li", "", id)));
  const ids = (...types) => types.flatMap((type) => models[type]).map((model) => model.id);
  offer("chat-model", ids("chat", "vision").filter((id) => !ocrModels.includes(id)));
  offer("transcribe-model", ids("speech-to-text"));
  if (offer("speak-model", ids("text-to-speech"))) offer("voice", (await (await call("v1/audio/voices")).json()).voices);
}

for (;;) {
  const problem = document.hidden ? "" : await refresh().catch((error) => error.message);
  byId("problem").textContent = problem || actionProblem;
  await new Promise((resolve) => setTimeout(resolve, 500));
}
