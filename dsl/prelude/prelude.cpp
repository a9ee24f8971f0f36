#include "spate/dsl/prelude/prelude.hpp"

namespace spate::dsl {

std::string_view prelude_text() {
  return
#include "prelude.inc"
      ;
}

}  // namespace spate::dsl
