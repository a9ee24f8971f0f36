// general/records/generic/f32, compiled by Spate.

namespace spate {

struct vec3f { float x, y, z; };

struct alignas(8) vec2f { float x, y; };

struct Hit {
  alignas(16) vec3f at;
  unsigned id;
  vec2f weight;
  __device__ __forceinline__ void operator=(const Hit& other) {
    this->at = other.at;
    this->id = other.id;
    this->weight = other.weight;
  }
};

template <class V>
struct alignas(sizeof(V) / 3 * 4) padded : V {
  __device__ __forceinline__ void operator=(const V& v) { V::operator=(v); }
  __device__ __forceinline__ void operator=(const padded& v) { V::operator=(v); }
};

struct vec3u { unsigned x, y, z; };

__device__ __forceinline__ vec3u global_id() { return {blockIdx.x * 16u + threadIdx.x, blockIdx.y, blockIdx.z}; }

template <class T, unsigned N>
struct array {
  T elements[N];
  __device__ __forceinline__ T& operator[](unsigned i) { return elements[i]; }
  __device__ __forceinline__ const T& operator[](unsigned i) const { return elements[i]; }
};

__device__ __forceinline__ vec3f operator-(vec3f a, vec3f b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }

extern "C" __global__ void __launch_bounds__(16, 1) records_kernel(
    Hit* hits,
    padded<vec3f>* points,
    vec3f origin) {
  const unsigned i = global_id().x;
  array<padded<vec3f>, 2> nearest = {{vec3f(points[2u * i]), origin}};
  nearest[i % 2u].y = -1.5f;
  hits[i] = Hit{vec3f(nearest[0]) - vec3f(nearest[1]), i, hits[i + 32u].weight};
  points[2u * i] = vec3f(points[2u * i + 1u]);
}

}  // namespace spate
