#include "spate/runtime/core/memory_account.hpp"

#include <utility>

namespace spate {
namespace {

thread_local const MemoryAccount* charged_account = nullptr;

}  // namespace

Charge::Charge(MemoryAccount account)
    : account_(std::move(account)), outer_(std::exchange(charged_account, &account_)) {}

Charge::~Charge() { charged_account = outer_; }

const MemoryAccount* Charge::current() { return charged_account; }

}  // namespace spate
