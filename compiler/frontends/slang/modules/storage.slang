// Loads and stores of elements in byte-address buffers. An index counts elements. Narrow elements are packed in
// words, lowest bits first, so none of this needs an 8- or 16-bit feature of the device.
module storage;

uint load_word(ByteAddressBuffer buffer, uint word) { return buffer.Load(word * 4); }

// Another invocation may be storing the rest of the word. This is a plain load if the kernel never writes the buffer.
uint load_word(RWByteAddressBuffer buffer, uint word) {
  uint bits;
  buffer.InterlockedOr(word * 4, 0, bits);
  return bits;
}

// Two atomic steps, each of which leaves the rest of the word alone.
void store_field(RWByteAddressBuffer buffer, uint word, uint shift, uint mask, uint bits) {
  buffer.InterlockedAnd(word * 4, ~(mask << shift));
  buffer.InterlockedOr(word * 4, (bits & mask) << shift);
}

#define LOADS(Buffer)                                                                  \
  public float load_f32(Buffer buffer, uint index) { return buffer.Load<float>(index * 4); } \
  public int load_i32(Buffer buffer, uint index) { return buffer.Load<int>(index * 4); }     \
  public uint load_u32(Buffer buffer, uint index) { return buffer.Load(index * 4); }         \
  public float load_f16(Buffer buffer, uint index) {                                   \
    return f16tof32(load_word(buffer, index / 2) >> (index % 2 * 16));                 \
  }                                                                                    \
  public float load_bf16(Buffer buffer, uint index) {                                  \
    return asfloat(load_word(buffer, index / 2) >> (index % 2 * 16) << 16);            \
  }                                                                                    \
  public uint load_u8(Buffer buffer, uint index) { return (load_word(buffer, index / 4) >> (index % 4 * 8)) & 0xFF; }

LOADS(ByteAddressBuffer)
LOADS(RWByteAddressBuffer)

public void store_f32(RWByteAddressBuffer buffer, uint index, float value) { buffer.Store<float>(index * 4, value); }
public void store_i32(RWByteAddressBuffer buffer, uint index, int value) { buffer.Store<int>(index * 4, value); }
public void store_u32(RWByteAddressBuffer buffer, uint index, uint value) { buffer.Store(index * 4, value); }

// Rounds to nearest even.
public void store_f16(RWByteAddressBuffer buffer, uint index, float value) {
  store_field(buffer, index / 2, index % 2 * 16, 0xFFFF, f32tof16(value));
}

// Rounds to nearest even. A NaN is made quiet, since rounding could turn it into an infinity.
public void store_bf16(RWByteAddressBuffer buffer, uint index, float value) {
  uint bits = asuint(value);
  uint rounded = select((bits & 0x7FFFFFFF) > 0x7F800000, bits | 0x400000, bits + 0x7FFF + ((bits >> 16) & 1));
  store_field(buffer, index / 2, index % 2 * 16, 0xFFFF, rounded >> 16);
}

// Stores the low eight bits.
public void store_u8(RWByteAddressBuffer buffer, uint index, uint value) {
  store_field(buffer, index / 4, index % 4 * 8, 0xFF, value);
}

// Gives the element as it was.
public float atomic_add_f32(RWByteAddressBuffer buffer, uint index, float value) {
  float earlier;
  buffer.InterlockedAddF32(index * 4, value, earlier);
  return earlier;
}
