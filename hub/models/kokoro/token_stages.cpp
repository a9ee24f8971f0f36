#include "spate/hub/models/kokoro/stages.hpp"
#include "spate/kernels/attention/attention.hpp"
#include "spate/kernels/conformer/conformer.hpp"
#include "spate/kernels/linear/linear.hpp"
#include "spate/kernels/normalization/normalization.hpp"
#include "spate/kernels/vocoder/vocoder.hpp"

namespace spate::hub::kokoro {
namespace {

constexpr uint32_t kAlbertLayers = 12;
constexpr uint32_t kAlbertHeads = 12;
constexpr float kAlbertEpsilon = 1e-12F;

kernels::NormArguments albert_norm(const LayerNorm& norm, const Buffer& x, uint32_t tokens, uint32_t width) {
  return {.x = x,
          .y = x,
          .rows = tokens,
          .columns = width,
          .gain = norm.gain,
          .bias = norm.bias,
          .epsilon = kAlbertEpsilon};
}

void apply_style(const Launch& launch, const Dense& styles, const Buffer& style, const Buffer& y) {
  kernels::matvec(launch, {.weights = styles.weights,
                           .x = style,
                           .y = y,
                           .rows = styles.outputs,
                           .columns = styles.inputs,
                           .bias = styles.bias});
}

}  // namespace

TokenStages::TokenStages(Submitter& work, const Weights& weights, TokenMemory& memory, std::span<const uint32_t> tokens,
                         std::span<const float, kStyleSize> style)
    : work_(work),
      weights_(weights),
      memory_(memory),
      tokens_(static_cast<uint32_t>(tokens.size())),
      ids_(memory.request.view(style.size_bytes(), tokens.size_bytes())) {
  std::vector<std::byte> request(std::from_range, std::as_bytes(style));
  request.append_range(std::as_bytes(tokens));
  work.recorder().device().write(memory.request, request);

  const BufferOf<float> uploaded(memory.request);
  const Launch narrow = work.launch(weights.activations);
  kernels::gather_matrix(narrow, {.x = uploaded, .y = memory.decoder_style, .columns = {.size = kHalfStyle}});
  apply_style(narrow, weights.decoder_styles, memory.decoder_style, memory.decoder_styles);
  apply_style(work.launch(), weights.predictor_styles, uploaded.slice(kHalfStyle, kHalfStyle), memory.predictor_styles);
}

Buffer TokenStages::styled(Styled part) const { return view_of(memory_.predictor_styles, part, Scalar::F32); }

void TokenStages::dense(const Dense& layer, const Buffer& x, const Buffer& y, kernels::Activation activation,
                        const Buffer& residual) {
  kernels::matmul(work_.launch(), {.a = x,
                                   .b = layer.weights,
                                   .y = y,
                                   .shape = {.m = tokens_, .n = layer.outputs, .k = layer.inputs},
                                   .b_transposed = true,
                                   .bias = layer.bias,
                                   .activation = activation,
                                   .residual = residual});
}

void TokenStages::albert_layer() {
  constexpr uint32_t kHeadWidth = kAlbertWidth / kAlbertHeads;
  const Albert& albert = weights_.albert;
  const BufferOf<float>& x = memory_.stream;
  const BufferOf<float>& wide = memory_.wide;
  const auto third = [&](uint64_t index) {
    const uint64_t first = index * kAlbertWidth;
    return kernels::Operand(wide.slice(first, wide.size() - first), 3 * kAlbertWidth, kHeadWidth);
  };

  dense(albert.query_key_value, x, wide);
  kernels::attention(work_.launch(), {.q = third(0),
                                      .k = third(1),
                                      .v = third(2),
                                      .y = {memory_.narrow, kAlbertWidth, kHeadWidth},
                                      .heads = kAlbertHeads,
                                      .queries = tokens_,
                                      .keys = tokens_,
                                      .width = kHeadWidth});
  dense(albert.attended, memory_.narrow, x, kernels::Activation::None, x);
  kernels::layer_norm(work_.launch(), albert_norm(albert.attention_norm, x, tokens_, kAlbertWidth));

  dense(albert.expand, x, wide, kernels::Activation::GeluTanh);
  dense(albert.contract, wide, x, kernels::Activation::None, x);
  kernels::layer_norm(work_.launch(), albert_norm(albert.output_norm, x, tokens_, kAlbertWidth));
}

BufferOf<float> TokenStages::context() {
  const Albert& albert = weights_.albert;
  const BufferOf<float>& narrow = memory_.narrow;
  kernels::gather_matrix(work_.launch(), {.x = albert.words,
                                          .y = narrow,
                                          .rows = {.size = tokens_, .stride = kAlbertEmbedding, .indices = ids_},
                                          .columns = {.size = kAlbertEmbedding}});
  kernels::sum_signals(work_.launch(),
                       {.x = narrow, .addend = albert.positions, .y = narrow, .steps = tokens_ * kAlbertEmbedding});
  kernels::layer_norm(work_.launch(), albert_norm(albert.embedding_norm, narrow, tokens_, kAlbertEmbedding));
  dense(albert.widen, narrow, memory_.stream);
  work_.submit();

  albert_layer();
  Recording& layer = work_.submit();
  for (uint32_t i = 1; i < kAlbertLayers; ++i) work_.submit(layer);

  dense(albert.narrow, memory_.stream, narrow);
  return narrow.slice(0, uint64_t{tokens_} * kWidth);
}

BufferOf<float> TokenStages::prosody(const BufferOf<float>& context) {
  const DurationPredictor& predictor = weights_.durations;
  BufferOf<float> x = context;
  for (size_t i = 0; i < predictor.lstms.size(); ++i) {
    x = memory_.prosody_lstms[i].run(work_, x, styled(predictor.lstms[i].bias), tokens_);
    kernels::layer_norm(work_.launch(), {.x = x,
                                         .y = x,
                                         .rows = tokens_,
                                         .columns = kWidth,
                                         .gain = styled(predictor.norms[i].gain),
                                         .bias = styled(predictor.norms[i].bias),
                                         .gain_offset = 1});
  }
  return x;
}

BufferOf<uint32_t> TokenStages::durations(const BufferOf<float>& prosody, float speed) {
  const DurationPredictor& predictor = weights_.durations;
  const BufferOf<float> x = memory_.duration_lstm.run(work_, prosody, styled(predictor.last_lstm.bias), tokens_);
  dense(predictor.logits, x, memory_.wide);
  kernels::token_durations(work_.launch(), {.logits = memory_.wide,
                                            .durations = memory_.durations,
                                            .tokens = tokens_,
                                            .bins = kDurationBins,
                                            .speed = speed});
  return memory_.durations.slice(0, tokens_);
}

BufferOf<float> TokenStages::text() {
  const TextEncoder& encoder = weights_.text;
  const BufferOf<float>& x = memory_.stream;
  kernels::gather_matrix(work_.launch(), {.x = encoder.words,
                                          .y = x,
                                          .rows = {.size = tokens_, .stride = kWidth, .indices = ids_},
                                          .columns = {.size = kWidth}});
  for (size_t i = 0; i < encoder.norms.size(); ++i) {
    kernels::unfold_frames(work_.launch(),
                           {.x = x,
                            .y = memory_.wide,
                            .channels = kWidth,
                            .windows = {.frames = tokens_, .taps = kTextTaps, .stride = 1, .padding = kTextTaps / 2}});
    dense(encoder.convolutions[i], memory_.wide, x);
    kernels::layer_norm(work_.launch(), {.x = x,
                                         .y = x,
                                         .rows = tokens_,
                                         .columns = kWidth,
                                         .gain = encoder.norms[i].gain,
                                         .bias = encoder.norms[i].bias,
                                         .activation = kernels::Activation::LeakyRelu,
                                         .slope = kBlockSlope});
  }
  return memory_.text_lstm.run(work_, x, styled(encoder.lstm.bias), tokens_);
}

}  // namespace spate::hub::kokoro
