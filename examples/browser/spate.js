// Launches what `spate compile --target wgsl --browser` writes, knowing a kernel only by its JSON. It binds whole
// buffers, and takes uniforms of 32- and 64-bit scalars. Copy it, and change it to suit.

const OPERATIONS = {
  add: (a, b) => a + b,
  subtract: (a, b) => a - b,
  multiply: (a, b) => a * b,
  divide: (a, b) => (b === 0n ? a : a / b),
  remainder: (a, b) => (b === 0n ? 0n : a % b),
  min: (a, b) => (a < b ? a : b),
  max: (a, b) => (a > b ? a : b),
  shift_left: (a, b) => a << (b & 63n),
  shift_right: (a, b) => a >> (b & 63n),
  and: (a, b) => a & b,
  or: (a, b) => a | b,
  xor: (a, b) => a ^ b,
  equal: (a, b) => BigInt(a === b),
  not_equal: (a, b) => BigInt(a !== b),
  less: (a, b) => BigInt(a < b),
  less_equal: (a, b) => BigInt(a <= b),
  select: (condition, a, b) => (condition !== 0n ? a : b),
};
const ARRAYS = { u32: Uint32Array, i32: Int32Array, f32: Float32Array, u64: BigUint64Array, i64: BigInt64Array };

function argument(values, name) {
  if (values[name] === undefined) throw new Error(`the kernel needs a value for ${name}`);
  return values[name];
}

// The value of each step of a grid or a guard.
function evaluate(steps, values) {
  const results = [];
  for (const { op, value, parameter, component, operands } of steps) {
    const result = op === "constant" ? value
      : op === "uniform" ? [argument(values, parameter)].flat()[component]
      : OPERATIONS[op](...operands.map((step) => results[step]));
    results.push(BigInt.asIntN(64, BigInt(result)));
  }
  return results;
}

async function download(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url}: ${response.status} ${response.statusText}`);
  return response;
}

class Kernel {
  constructor(reflection, code) {
    this.reflection = reflection;
    this.target = reflection.targets.wgsl;
    this.code = code;
  }

  applies(values) {
    const { guard } = this.reflection;
    return guard === null || evaluate(guard.steps, values)[guard.result] !== 0n;
  }

  groups(values) {
    const { grid, id } = this.reflection;
    if (grid === null) throw new Error(`${id} declares no grid, so its number of workgroups must be given`);
    const results = evaluate(grid.steps, values);
    return grid.results.map((step) => Number(results[step]));
  }

  // Element offsets are 0 for whole buffers, so only the uniforms are written.
  #uploadArguments(device, values) {
    const { bytes, fields } = this.target.arguments;
    const buffer = device.createBuffer({ size: bytes, usage: GPUBufferUsage.UNIFORM, mappedAtCreation: true });
    const block = buffer.getMappedRange();
    for (const { parameter, offset } of fields.filter(({ kind }) => kind === "uniform")) {
      const { scalar, components } = this.reflection.parameters.find(({ name }) => name === parameter);
      if (!(scalar in ARRAYS)) throw new Error(`${parameter} holds ${scalar}, which this host doesn't write`);
      new ARRAYS[scalar](block, offset, components).set([argument(values, parameter)].flat());
    }
    buffer.unmap();
    return buffer;
  }

  // Gives a function that records one launch. Its `values` has a GPUBuffer, a number or an array for each parameter.
  async prepare(device) {
    const { bindings, entry_point: entryPoint } = this.target;
    const layout = device.createBindGroupLayout({
      entries: bindings.map(({ binding, kind, access }) => ({
        binding,
        visibility: GPUShaderStage.COMPUTE,
        buffer: { type: kind === "arguments" ? "uniform" : access === "read" ? "read-only-storage" : "storage" },
      })),
    });
    const pipeline = await device.createComputePipelineAsync({
      layout: device.createPipelineLayout({ bindGroupLayouts: [layout] }),
      compute: { module: device.createShaderModule({ code: this.code }), entryPoint },
    });
    return (encoder, values, groups = this.groups(values)) => {
      if (!this.applies(values)) throw new Error(`the guard of ${this.reflection.id} doesn't hold`);
      const entries = bindings.map(({ binding, kind, parameters }) => {
        const buffers = kind === "arguments" ? [this.#uploadArguments(device, values)]
          : parameters.map((name) => argument(values, name));
        if (new Set(buffers).size > 1) throw new Error(`${parameters.join(" and ")} must be one buffer`);
        return { binding, resource: { buffer: buffers[0] } };
      });
      const pass = encoder.beginComputePass();
      pass.setPipeline(pipeline);
      pass.setBindGroup(0, device.createBindGroup({ layout, entries }));
      pass.dispatchWorkgroups(...groups);
      pass.end();
    };
  }
}

export async function loadKernel(jsonUrl) {
  const response = await download(jsonUrl);
  const reflection = await response.json();
  if (reflection.format !== "spate-reflection" || reflection.version !== 1 || !reflection.targets.wgsl) {
    throw new Error(`${jsonUrl} is not version 1 of Spate's reflection, or describes no WGSL`);
  }
  const code = await download(new URL(reflection.targets.wgsl.file, response.url));
  return new Kernel(reflection, await code.text());
}

// Of an operation's variants whose guards hold, the most preferred.
export function choose(variants, values) {
  const fitting = variants.filter((kernel) => kernel.applies(values));
  if (fitting.length === 0) throw new Error("no variant's guard holds");
  return fitting.reduce((best, next) => (next.reflection.preference > best.reflection.preference ? next : best));
}

// A device with the features and the limits that the kernels need.
export async function requestDevice(kernels) {
  const adapter = await navigator.gpu?.requestAdapter();
  if (!adapter) throw new Error("This browser has no WebGPU, or the page isn't served from localhost or by HTTPS.");
  for (const { reflection, target: { requirements: { subgroup_size: size } } } of kernels) {
    if (size !== 0 && (adapter.info.subgroupMinSize !== size || adapter.info.subgroupMaxSize !== size)) {
      throw new Error(`${reflection.id} needs subgroups of ${size}; leave subgroups out of --features`);
    }
  }
  const most = (need) => Math.max(...kernels.map(({ target }) => need(target)));
  return adapter.requestDevice({
    requiredFeatures: kernels.flatMap(({ target }) => target.api.features),
    requiredLimits: {
      maxStorageBuffersPerShaderStage: most(({ requirements }) => requirements.buffers),
      maxComputeWorkgroupStorageSize: most(({ requirements }) => requirements.workgroup_bytes),
      maxComputeWorkgroupSizeX: most(({ workgroup_size: [x] }) => x),
      maxComputeInvocationsPerWorkgroup: most(({ workgroup_size: [x, y, z] }) => x * y * z),
    },
  });
}
