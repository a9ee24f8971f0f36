#pragma once

#include "spate/compiler/base/bytes.hpp"
#include "spate/compiler/package/kernel.hpp"

// The body of a package: one record for each kernel. See docs/formats.md.
namespace spate::records {

void write_kernel(ByteWriter& out, const CompiledKernel& kernel);

/// Checks every index, size and offset against what it refers to.
CompiledKernel read_kernel(ByteReader& in);

}  // namespace spate::records
