#include "spate/hub/models/kokoro/weights.hpp"

#include <fmt/format.h>

#include "spate/hub/models/kokoro/kokoro.hpp"
#include "spate/hub/models/kokoro/reader.hpp"

namespace spate::hub::kokoro {
namespace {

constexpr std::string_view kGenerator = "/decoder/decoder/generator";

kernels::ConvolutionShape keeping_steps(uint32_t inputs, uint32_t outputs, uint32_t taps, uint32_t dilation = 1) {
  const uint32_t padding = taps / 2 * dilation;
  return {.in_channels = inputs,
          .out_channels = outputs,
          .width = {.taps = taps, .dilation = dilation, .pad_before = padding, .pad_after = padding}};
}

kernels::ConvolutionAxis in_strides_of(uint32_t stride) {
  return {.taps = 2 * stride, .stride = stride, .pad_before = stride / 2, .pad_after = stride / 2};
}

Albert read_albert(Reader& reader) {
  const std::string embeddings = "/encoder/bert/embeddings/";
  const std::string layer = "/encoder/bert/encoder/albert_layer_groups.0/albert_layers.0/";
  const auto table = [&](const std::string& name, uint32_t rows) {
    return reader.input(embeddings + name + "_embeddings/Gather", 0, {rows, kAlbertEmbedding});
  };
  const Numbers words = table("word", kPhonemeIds);
  const Numbers types = table("token_type", 2);
  Numbers positions = table("position", kMostTokens);
  for (size_t i = 0; i < positions.size(); ++i) positions[i] += types[i % kAlbertEmbedding];
  return {
      .words = reader.upload_floats(words),
      .positions = reader.upload(positions),
      .embedding_norm = reader.layer_norm(embeddings + "LayerNorm", kAlbertEmbedding),
      .widen = reader.dense({"/encoder/bert/encoder/embedding_hidden_mapping_in"}, kAlbertEmbedding, kAlbertWidth),
      .query_key_value = reader.dense({layer + "attention/query", layer + "attention/key", layer + "attention/value"},
                                      kAlbertWidth, kAlbertWidth),
      .attended = reader.dense({layer + "attention/dense"}, kAlbertWidth, kAlbertWidth),
      .expand = reader.dense({layer + "ffn"}, kAlbertWidth, kAlbertInner),
      .contract = reader.dense({layer + "ffn_output"}, kAlbertInner, kAlbertWidth),
      .narrow = reader.dense({"/encoder/bert_encoder"}, kAlbertWidth, kWidth),
      .attention_norm = reader.layer_norm(layer + "attention/LayerNorm", kAlbertWidth),
      .output_norm = reader.layer_norm(layer + "full_layer_layer_norm", kAlbertWidth)};
}

TextEncoder read_text_encoder(Reader& reader) {
  TextEncoder text;
  text.words = reader.upload_floats(reader.input("/encoder/text_encoder/embedding/Gather", 0, {kPhonemeIds, kWidth}));
  for (size_t i = 0; i < text.norms.size(); ++i) {
    const std::string module = fmt::format("/encoder/text_encoder/cnn.{0}/cnn.{0}", i);
    const Convolution convolution = reader.convolution(module + ".0", keeping_steps(kWidth, kWidth, kTextTaps));
    text.convolutions[i] = {convolution.weights, convolution.bias, kWidth * kTextTaps, kWidth};
    text.norms[i] = reader.layer_norm(module + ".1", kWidth);
  }
  text.lstm = reader.lstm("/encoder/text_encoder/lstm", false);
  return text;
}

DurationPredictor read_duration_predictor(Reader& reader) {
  DurationPredictor predictor;
  const auto module = [](size_t index) { return fmt::format("/encoder/predictor/text_encoder/lstms.{}", index); };
  for (size_t i = 0; i < predictor.lstms.size(); ++i) {
    predictor.lstms[i] = reader.lstm(module(2 * i), true);
    predictor.norms[i] = reader.adaptive_norm(module((2 * i) + 1), kWidth);
  }
  predictor.last_lstm = reader.lstm("/encoder/predictor/lstm", true);
  predictor.logits = reader.dense({"/encoder/predictor/duration_proj/linear_layer"}, kWidth, kDurationBins);
  return predictor;
}

struct BlockShape {
  uint32_t inputs = 0;
  uint32_t outputs = 0;
  bool doubles = false;
};

ResidualBlock read_block(Reader& reader, const std::string& module, BlockShape shape) {
  const auto [inputs, outputs, doubles] = shape;
  ResidualBlock block{
      .norms = {reader.adaptive_norm(module + "/norm1", inputs), reader.adaptive_norm(module + "/norm2", outputs)},
      .convolutions = {reader.convolution(module + "/conv1", keeping_steps(inputs, outputs, 3)),
                       reader.convolution(module + "/conv2", keeping_steps(outputs, outputs, 3))}};
  if (inputs != outputs)
    block.shortcut = reader.convolution(module + "/conv1x1", keeping_steps(inputs, outputs, 1), false);
  if (doubles) {
    block.doubling = reader.convolution(
        module + "/pool", {.in_channels = inputs,
                           .out_channels = inputs,
                           .groups = inputs,
                           .width = {.taps = 3, .stride = 2, .pad_before = 1, .pad_after = 1, .output_padding = 1},
                           .transposed = true});
  }
  return block;
}

CurvePredictor read_curve_predictor(Reader& reader, const std::string& module) {
  constexpr uint32_t kNarrow = kWidth / 2;
  return {.blocks = {read_block(reader, module + ".0", {.inputs = kWidth, .outputs = kWidth}),
                     read_block(reader, module + ".1", {.inputs = kWidth, .outputs = kNarrow, .doubles = true}),
                     read_block(reader, module + ".2", {.inputs = kNarrow, .outputs = kNarrow})},
          .projection = reader.convolution(module + "_proj", keeping_steps(kNarrow, 1, 1))};
}

Decoder read_decoder(Reader& reader, Reader& in_f32) {
  const std::string module = "/decoder/decoder/";
  const kernels::ConvolutionShape halving{.width = {.taps = 3, .stride = 2, .pad_before = 1, .pad_after = 1}};
  Decoder decoder{
      .halvings = {in_f32.convolution(module + "F0_conv", halving), in_f32.convolution(module + "N_conv", halving)},
      .reminder = reader.convolution(module + "asr_res/asr_res.0", keeping_steps(kWidth, kReminderWidth, 1)),
      .first = read_block(reader, module + "encode", {.inputs = kWidth + kCurves, .outputs = kDecoderWidth})};
  for (size_t i = 0; i < decoder.blocks.size(); ++i) {
    const bool last = i + 1 == decoder.blocks.size();
    decoder.blocks[i] = read_block(reader, fmt::format("{}decode.{}", module, i),
                                   {.inputs = kDecoderWidth + kReminderWidth + kCurves,
                                    .outputs = last ? kWidth : kDecoderWidth,
                                    .doubles = last});
  }
  return decoder;
}

SnakeBlock read_snake_block(Reader& reader, const std::string& name, uint32_t channels, uint32_t taps) {
  SnakeBlock block;
  for (uint32_t layer = 0; layer < block.size(); ++layer) {
    for (uint32_t half = 0; half < 2; ++half) {
      const auto part = [&](std::string_view kind) { return fmt::format("{}{}.{}", kind, half + 1, layer); };
      const std::string module = fmt::format("{}/{}/", kGenerator, name);
      const std::string alpha = fmt::format("decoder.decoder.generator.{}.{}", name, part("alpha"));
      const uint32_t dilation = half == 0 ? (2 * layer) + 1 : 1;
      block[layer].norms[half] = reader.adaptive_norm(module + part("adain"), channels);
      block[layer].norms[half].snake_alpha = reader.upload(reader.named(alpha, {1, channels, 1}));
      block[layer].convolutions[half] =
          reader.convolution(module + part("convs"), keeping_steps(channels, channels, taps, dilation));
    }
  }
  return block;
}

Vocoder read_vocoder(Reader& reader) {
  constexpr std::array<uint32_t, 2> kStrides{10, 6};
  constexpr std::array<uint32_t, 3> kTaps{3, 7, 11};
  const std::string module = std::string(kGenerator) + "/";
  const std::string inverse = "decoder.decoder.generator.stft.istft.stft.";
  Vocoder vocoder{
      .harmonic_weights = reader.upload_floats(reader.input(module + "m_source/l_linear/MatMul", 1, {kHarmonics, 1})),
      .harmonic_bias = reader.upload_floats(reader.input(module + "m_source/l_linear/Add", 0, {1})),
      .window = reader.upload_floats(reader.input(module + "STFT", 2, {kWindow})),
      .basis = reader.upload_floats(reader.named(inverse + "inverse_basis", {uint64_t{2} * kBins, 1, kWindow})),
      .envelope = reader.upload_floats(reader.named(inverse + "window_sum", {kWindow}))};

  for (size_t i = 0; i < vocoder.stages.size(); ++i) {
    VocoderStage& stage = vocoder.stages[i];
    const uint32_t channels = kWidth >> (i + 1);
    stage.upsampling = reader.convolution(fmt::format("{}ups.{}", module, i), {.in_channels = 2 * channels,
                                                                               .out_channels = channels,
                                                                               .width = in_strides_of(kStrides[i]),
                                                                               .transposed = true});
    stage.from_harmonics =
        reader.convolution(fmt::format("{}noise_convs.{}", module, i),
                           {.in_channels = 2 * kBins,
                            .out_channels = channels,
                            .width = i == 0 ? in_strides_of(kStrides[1]) : kernels::ConvolutionAxis{}});
    stage.on_harmonics = read_snake_block(reader, fmt::format("noise_res.{}", i), channels, kTaps[i + 1]);
    for (size_t j = 0; j < kTaps.size(); ++j)
      stage.blocks[j] = read_snake_block(reader, fmt::format("resblocks.{}", (3 * i) + j), channels, kTaps[j]);
  }
  vocoder.last = reader.convolution(module + "conv_post", keeping_steps(kLastWidth, 2 * kBins, 7));
  return vocoder;
}

}  // namespace

Weights load_weights(const OnnxFile& file, WeightSpace& space, Scalar activations) {
  Reader predictor(file, space, Scalar::F32);
  Reader decoder(file, space, activations);
  return {.activations = activations,
          .albert = read_albert(predictor),
          .text = read_text_encoder(predictor),
          .durations = read_duration_predictor(predictor),
          .frame_lstm = predictor.lstm("/encoder/shared", true),
          .curves = {read_curve_predictor(predictor, "/encoder/F0"), read_curve_predictor(predictor, "/encoder/N")},
          .decoder = read_decoder(decoder, predictor),
          .vocoder = read_vocoder(decoder),
          .predictor_styles = predictor.styles(),
          .decoder_styles = decoder.styles()};
}

}  // namespace spate::hub::kokoro
