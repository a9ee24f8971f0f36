#pragma once

#include "spate/dsl/check/context.hpp"

// Parts of values, and memory.
namespace spate::dsl {

/// Loads a place or a uniform. Anything else is given back: a buffer or a workgroup array stays a reference.
Item read(Context& context, const Operand& operand);
void write(Context& context, const Operand& target, const Operand& value);

/// The memory of a resource.
Place place_of(Context& context, const Operand& resource);
/// The place, if it may be assigned to; otherwise an error that says why not.
const Place& writable_place(Context& context, const Operand& target);
/// New function memory that holds the value.
Place make_variable(Context& context, const syntax::Word& name, const Operand& value, bool writable);

/// `whole[index]`, which is a place if the whole is one.
Item element_of(Context& context, const Span& span, const Operand& whole, const Operand& index);
/// A swizzle or a struct's member, likewise.
Item member_of(Context& context, const Span& span, const Operand& whole, const syntax::Word& name);
/// The position of a struct's member.
uint32_t find_member(Context& context, ir::TypeId structure, const syntax::Word& name);

}  // namespace spate::dsl
