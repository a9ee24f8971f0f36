#pragma once

#include <string>

#include "case.hpp"
#include "random.hpp"
#include "values.hpp"

namespace spate::test::differential {

/// Declares a kernel's buffers and uniforms, and puts their arguments in a case.
class Parameters {
 public:
  Parameters(Random& random, Case& made) : random_(random), case_(made) {}

  /// A view of new storage, full of random values. It may start on any scalar.
  View buffer(const std::string& name, Shape element, uint32_t length, bool writable);
  /// Another view of storage that is there already.
  void alias(const View& view, Shape element, bool writable);
  void uniform(const std::string& name, Shape shape);

  /// The kernel's fields, one on each line.
  const std::string& declarations() const { return declarations_; }

 private:
  Random& random_;
  Case& case_;
  std::string declarations_;
};

}  // namespace spate::test::differential
