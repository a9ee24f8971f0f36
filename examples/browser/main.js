import { choose, loadKernel, requestDevice } from "./spate.js";

const ALIVE = 0xffffffff;
const ACORN = [[1, 0], [3, 1], [0, 2], [1, 2], [4, 2], [5, 2], [6, 2]];

const query = new URLSearchParams(location.search);
const size = Number(query.get("size") ?? 256);
const generations = Number(query.get("generations") ?? Infinity);
const canvas = document.querySelector("canvas");
const status = document.querySelector("#status");

async function play() {
  if (!Number.isInteger(size) || size < 16 || size > 2048) throw new Error("The size must be from 16 to 2048.");
  const variants = await Promise.all(
    ["generic", "power_of_two"].map((variant) => loadKernel(`kernels/example.life.${variant}.u32.json`)));
  const kernel = choose(variants, { size });
  const device = await requestDevice([kernel]);
  const dispatch = await kernel.prepare(device);

  const cells = new Uint32Array(size * size).fill(0xff000000);
  for (const [x, y] of ACORN) cells[((size >> 1) + y) * size + (size >> 1) + x] = ALIVE;
  const { STORAGE, COPY_SRC, COPY_DST, MAP_READ } = GPUBufferUsage;
  const allocate = (usage) => device.createBuffer({ size: cells.byteLength, usage });
  let before = allocate(STORAGE | COPY_SRC | COPY_DST);
  let after = allocate(STORAGE | COPY_SRC | COPY_DST);
  const pixels = allocate(MAP_READ | COPY_DST);
  device.queue.writeBuffer(before, 0, cells);
  canvas.width = canvas.height = size;

  for (let generation = 1; generation <= generations; ++generation) {
    const encoder = device.createCommandEncoder();
    dispatch(encoder, { before, after, size });
    encoder.copyBufferToBuffer(after, 0, pixels, 0, pixels.size);
    device.queue.submit([encoder.finish()]);
    [before, after] = [after, before];

    await pixels.mapAsync(GPUMapMode.READ);
    canvas.getContext("2d").putImageData(new ImageData(new Uint8ClampedArray(pixels.getMappedRange()), size), 0, 0);
    pixels.unmap();
    status.textContent = `Generation ${generation}, by ${kernel.reflection.id}`;
    await new Promise(requestAnimationFrame);
  }
}

play().catch((error) => { status.textContent = `Error: ${error.message}`; });
