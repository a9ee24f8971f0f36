#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "spate/compiler/frontends/cuda/lower/pointer.hpp"

namespace spate::cuda_frontend {

/// What the uses of an object ask of its declaration. It only ever grows.
struct Facts {
  /// It is reached as another type, or across its rows. It is then declared as an array of `unit`.
  bool flat = false;
  std::optional<Scalar> unit;
  bool has_narrow_access = false;  ///< To fewer than four bytes.

  /// It is a pointer that changes. It is then kept in variables: one of `targets`, and an offset in `granule`s.
  bool changes = false;
  std::set<Id> targets;
  uint64_t granule = 0;

  bool operator==(const Facts&) const = default;
};

/// A kernel is translated again until its facts stay the same. Only that last translation is sound.
class Survey {
 public:
  void start_again() {
    previous_ = facts_;
    met_.clear();
  }
  bool has_learnt() const { return facts_ != previous_; }

  /// The Id of what `key` stands for within `parent`: a new one at each meeting in one translation.
  Id identify(Id parent, uintptr_t key) {
    const uint32_t meeting = met_[{parent, key}]++;
    return ids_.try_emplace({parent, key, meeting}, static_cast<Id>(ids_.size() + 1)).first->second;
  }

  /// As they were when this translation began.
  Facts known(Id id) const { return previous_.contains(id) ? previous_.at(id) : Facts{}; }
  Facts& learn(Id id) { return facts_[id]; }

 private:
  std::map<std::tuple<Id, uintptr_t, uint32_t>, Id> ids_;
  std::map<std::pair<Id, uintptr_t>, uint32_t> met_;
  std::map<Id, Facts> facts_;
  std::map<Id, Facts> previous_;
};

}  // namespace spate::cuda_frontend
