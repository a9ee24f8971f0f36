#pragma once

#include <span>
#include <string>
#include <variant>

#include "spate/hub/text/marked_text.hpp"
#include "spate/hub/text/pattern.hpp"

namespace spate::hub {

struct Compose {
  bool compatible = false;  ///< NFKC instead of NFC.
};

struct Prepend {
  std::string prefix;
};

struct Replace {
  Pattern pattern;
  std::string content;

  MarkedText operator()(const MarkedText& text) const;
};

/// One step of rewriting text before it is split.
using Normalizer = std::variant<Compose, Prepend, Replace>;

MarkedText normalize(std::span<const Normalizer> steps, MarkedText text);

}  // namespace spate::hub
