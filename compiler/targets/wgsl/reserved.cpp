#include "spate/compiler/targets/wgsl/reserved.hpp"

#include "spate/compiler/targets/text/names.hpp"

namespace spate::targets::wgsl {
namespace {

constexpr std::string_view kKeywords =
    " alias break case const const_assert continue continuing default diagnostic discard else enable false fn for if"
    " let loop override requires return struct switch true var while ";

constexpr std::string_view kReservedWords =
    " NULL Self abstract active alignas alignof as asm asm_fragment async attribute auto await become binding_array"
    " cast catch class co_await co_return co_yield coherent column_major common compile compile_fragment concept"
    " const_cast consteval constexpr constinit crate debugger decltype delete demote demote_to_helper do dynamic_cast"
    " enum explicit export extends extern external fallthrough filter final finally friend from fxgroup get goto"
    " groupshared highp impl implements import inline instanceof interface layout lowp macro macro_rules match mediump"
    " meta mod module move mut mutable namespace new nil noexcept noinline nointerpolation non_coherent noncoherent"
    " noperspective null nullptr of operator package packoffset partition pass patch pixelfragment precise precision"
    " premerge priv protected pub public readonly ref regardless register reinterpret_cast require resource restrict"
    " self set shared sizeof smooth snorm static static_assert static_cast std subroutine super target template this"
    " thread_local throw trait try type typedef typeid typename typeof union unless unorm unsafe unsized use using"
    " varying virtual volatile wgsl where with writeonly yield ";

// Earlier drafts reserved these, and wgpu still does.
constexpr std::string_view kRetiredWords =
    " CompileShader ComputeShader DomainShader GeometryShader Hullshader handle inout signed ";

// wgpu's parser takes the names of types for types even where a declaration hides them, so those that the printer
// never writes are here too.
constexpr std::string_view kPredeclared =
    " bool i32 u32 f32 f16 f64 i64 u64 array atomic ptr sampler sampler_comparison acceleration_structure ray_query"
    " RayDesc RayIntersection function private workgroup uniform storage read write read_write"
    " abs acos all any asin atan atan2 bitcast ceil cos cosh countLeadingZeros countOneBits countTrailingZeros dot"
    " dot4I8Packed dot4U8Packed exp exp2 floor fma inverseSqrt log log2 max min pack2x16float pow reverseBits round"
    " select sin sinh sqrt tan tanh trunc unpack2x16float storageBarrier workgroupBarrier workgroupUniformLoad"
    " atomicAdd atomicAnd atomicCompareExchangeWeak atomicExchange atomicLoad atomicMax atomicMin atomicOr atomicStore"
    " atomicXor subgroupAdd subgroupBallot subgroupBroadcastFirst subgroupExclusiveAdd subgroupInclusiveAdd"
    " subgroupMax subgroupMin subgroupShuffle subgroupShuffleXor"
    " main pack_vec4h unpack_vec4h ";

bool names_a_type(std::string_view word) {
  const bool shaped = word.size() >= 4 && word[3] >= '2' && word[3] <= '4';
  return (shaped && word.starts_with("vec") && word.size() <= 5) ||
         (shaped && word.starts_with("mat") && word.size() >= 6 && word[4] == 'x') || word.starts_with("texture_") ||
         word.starts_with("RAY_");
}

}  // namespace

bool is_reserved(std::string_view word) {
  return names_a_type(word) || text::is_listed(word, kKeywords) || text::is_listed(word, kReservedWords) ||
         text::is_listed(word, kRetiredWords) || text::is_listed(word, kPredeclared);
}

}  // namespace spate::targets::wgsl
