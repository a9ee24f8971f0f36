// general/shared_trip_count/generic/u32, compiled by Spate.

struct Arguments {
  x_offset: u32,
  y_offset: u32,
}

@group(0) @binding(0) var<storage, read> x: array<u32>;
@group(0) @binding(1) var<storage, read_write> y: array<u32>;
@group(0) @binding(2) var<uniform> args: Arguments;
var<workgroup> turns: array<u32, 1>;
var<workgroup> ring: array<u32, 64>;
var<workgroup> votes: atomic<u32>;
var<workgroup> verdict: u32;

fn workgroup_any(vote: bool, local_index: u32) -> bool {
  if vote {
    atomicOr(&votes, 1u);
  }
  workgroupBarrier();
  if local_index == 0u {
    verdict = atomicExchange(&votes, 0u);
  }
  workgroupBarrier();
  return workgroupUniformLoad(&verdict) != 0u;
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) global_id: vec3u,
        @builtin(workgroup_id) group_id: vec3u,
        @builtin(local_invocation_index) local_index: u32) {
  if local_index == 0u {
    atomicStore(&votes, 0u);
  }
  workgroupBarrier();
  let i = local_index;
  if i == 0u {
    turns[0] = x[args.x_offset + group_id.x] % 3u + 1u;
  }
  workgroupBarrier();
  var token = x[args.x_offset + i];
  let t = turns[0];
  var turn = 0u;
  var in_loop = true;
  loop {
    var t1 = false;
    if in_loop {
      t1 = !(turn < t);
    }
    let present = in_loop && !t1;
    in_loop = present;
    if !workgroup_any(present, local_index) {
      break;
    }
    if present {
      ring[i] = token;
    }
    workgroupBarrier();
    if present {
      token = ring[(i + 1u) % 64u];
    }
    workgroupBarrier();
    if in_loop {
      turn++;
    }
  }
  y[args.y_offset + global_id.x] = token;
}
