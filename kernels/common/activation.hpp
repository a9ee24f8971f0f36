#pragma once

#include <cstdint>

namespace spate::kernels {

/// What an operation applies to each result. Kernels take it as a uniform, numbered as in activations.splash.
enum class Activation : uint8_t {
  None,
  Relu,
  LeakyRelu,  ///< With the operation's `slope` below zero.
  Gelu,       ///< By erf.
  GeluTanh,
  Silu,
  Sigmoid,
  Tanh,
};

constexpr uint32_t uniform_of(Activation activation) { return static_cast<uint32_t>(activation); }

}  // namespace spate::kernels
