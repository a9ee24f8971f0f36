#include "spate/hub/memory/policy.hpp"

#include <algorithm>

namespace spate::hub {
namespace {

std::vector<Tenant> least_recent_first(const Situation& at) {
  std::vector<Tenant> tenants = at.tenants;
  std::ranges::stable_sort(tenants, {}, &Tenant::last_use);
  return tenants;
}

bool is_idle(const Tenant& tenant) { return !tenant.busy && !tenant.pinned; }

}  // namespace

uint64_t Policy::reserve(uint64_t total) const { return settings_.reserve.value_or(std::min(1536 * kMiB, total / 10)); }

uint64_t Policy::room(const Situation& at) const {
  const uint64_t in_budget = excess(settings_.budget.value_or(UINT64_MAX), at.own);
  return excess(std::min(excess(at.free, reserve(at.total)), in_budget), at.promised);
}

uint64_t Policy::deficit(const Situation& at) const {
  return std::max(excess(reserve(at.total), at.free), excess(at.own, settings_.budget.value_or(UINT64_MAX)));
}

std::optional<std::vector<Action>> Policy::admit(const Situation& at, uint64_t need) const {
  std::vector<Action> actions;
  Situation after = at;
  const auto free_up = [&](Measure measure, const std::string& tenant, uint64_t bytes) {
    if (room(after) >= need || bytes == 0) return;
    actions.push_back({measure, Cause::Admission, tenant, bytes});
    after.free += bytes;
    after.own = excess(after.own, bytes);
  };
  free_up(Measure::TrimPool, "", at.pooled);
  const std::vector<Tenant> tenants = least_recent_first(at);
  for (const Tenant& tenant : tenants) free_up(Measure::DropCached, tenant.name, tenant.cached);
  for (const Tenant& tenant : tenants) free_up(Measure::DropTower, tenant.name, tenant.tower);
  for (const Tenant& tenant : tenants) {
    if (is_idle(tenant)) free_up(Measure::Unload, tenant.name, tenant.bytes - tenant.cached - tenant.tower);
  }
  for (const Tenant& tenant : tenants) {
    if (!is_idle(tenant)) free_up(Measure::ShrinkContext, tenant.name, excess(tenant.shrinkable, tenant.cached));
  }
  return room(after) >= need ? std::optional(actions) : std::nullopt;
}

void Policy::ask(const Situation& at, uint64_t bytes, bool unload) {
  asked_.push_back(
      {Cause::Request, at.now, excess(at.own, bytes), unload ? last_resorts(at) : std::set<std::string>()});
}

std::set<std::string> Policy::last_resorts(const Situation& at) const {
  std::set<std::string> names;
  for (const Tenant& tenant : at.tenants) {
    if (settings_.unload_chat && !tenant.pinned) names.insert(tenant.name);
  }
  return names;
}

bool Policy::has_last_resort(const Situation& at) const {
  return std::ranges::any_of(asked_, [&](const Claim& claim) {
    return std::ranges::any_of(last_resorts(at),
                               [&](const std::string& name) { return claim.may_unload.contains(name); });
  });
}

void Policy::note_failed_allocation(const Situation& at) {
  asked_.push_back({Cause::FailedAllocation, at.now, excess(at.own, std::max(deficit(at), settings_.margin))});
}

std::optional<Action> Policy::once(Action action) {
  if (action.bytes == 0 || !tried_.emplace(action.measure, action.tenant).second) return std::nullopt;
  return action;
}

/// What a tenant gives up may stay in a block that the allocator can't free yet. It is then asked for at least as much
/// again, which gets to the block's end in few steps.
std::optional<Action> Policy::while_it_gives(Action action, uint64_t spare, uint64_t own) {
  Giving& giving = giving_.try_emplace({action.measure, action.tenant}, Giving{spare, own}).first->second;
  if (spare == 0 || spare >= giving.last_spare) return std::nullopt;
  giving.last_spare = spare;
  const uint64_t in_vain = excess(excess(giving.first_spare, spare), excess(giving.first_own, own));
  action.bytes = std::min(spare, std::max(action.bytes, in_vain));
  return action;
}

/// All the steps of a yield but the last resort.
std::optional<Action> Policy::gentle_step(const Situation& at, const Claim& claim) {
  const uint64_t shortfall = excess(at.own, claim.goal);
  if (auto action = once({Measure::TrimPool, claim.cause, "", at.pooled})) return action;
  const std::vector<Tenant> tenants = least_recent_first(at);
  for (const auto& [measure, spare] : {std::pair(Measure::DropCached, &Tenant::cached),
                                       {Measure::DropTower, &Tenant::tower},
                                       {Measure::ShrinkContext, &Tenant::shrinkable}}) {
    for (const Tenant& tenant : tenants) {
      if (auto action = while_it_gives({measure, claim.cause, tenant.name, shortfall}, tenant.*spare, at.own))
        return action;
    }
  }
  // A conversation has pauses, so the chat model that was used last doesn't count as idle.
  const auto chat = std::ranges::find_last_if(tenants, &Tenant::chat).begin();
  for (auto tenant = tenants.begin(); tenant != tenants.end(); ++tenant) {
    if (tenant == chat || !is_idle(*tenant)) continue;
    if (auto action = once({Measure::Unload, claim.cause, tenant->name, tenant->bytes})) return action;
  }
  return std::nullopt;
}

std::optional<Action> Policy::upkeep(const Situation& at) {
  const bool roomy = at.free >= reserve(at.total) + settings_.margin;
  if (roomy && at.now - last_yield_ >= settings_.quiet) holding_back_ = false;
  for (const Tenant& tenant : at.tenants) {
    const bool forgotten = settings_.idle_unload > Seconds(0) && at.now - tenant.last_use >= settings_.idle_unload;
    if (forgotten && is_idle(tenant)) {
      if (auto action = once({Measure::Unload, Cause::Idleness, tenant.name, tenant.bytes})) return action;
    }
    // It stops short of the reserve by the margin, or the least stir would bring the next yield.
    const uint64_t bytes =
        std::min({tenant.missing, room_to_grow(at), excess(at.free, reserve(at.total) + settings_.margin)});
    if (auto action = once({Measure::GrowContext, Cause::Room, tenant.name, bytes})) return action;
  }
  return std::nullopt;
}

std::optional<Action> Policy::next(const Situation& at) {
  low_since_ = deficit(at) == 0 ? std::nullopt : std::optional(low_since_.value_or(at.now));
  std::vector<Claim> claims = asked_;
  if (low_since_ && at.now - *low_since_ >= settings_.patience) {
    claims.push_back(
        {Cause::Pressure, *low_since_ + settings_.patience, excess(at.own, deficit(at)), last_resorts(at)});
  }
  const auto is_met = [&](const Claim& claim) { return at.own <= claim.goal; };
  const auto is_due = [&](const Claim& claim) { return at.now - claim.since >= settings_.last_resort; };
  std::erase_if(claims, is_met);

  if (!claims.empty()) {
    holding_back_ = true;
    last_yield_ = at.now;
    if (auto action = gentle_step(at, std::ranges::min(claims, {}, &Claim::goal))) return action;
  }
  for (const Claim& claim : claims) {
    if (!is_due(claim)) continue;
    for (const Tenant& tenant : least_recent_first(at)) {
      if (tenant.pinned || !claim.may_unload.contains(tenant.name)) continue;
      if (auto action = once({Measure::Unload, claim.cause, tenant.name, tenant.bytes})) return action;
    }
  }
  std::erase_if(asked_, [&](const Claim& claim) { return is_met(claim) || is_due(claim) || claim.may_unload.empty(); });
  if (auto action = upkeep(at)) return action;
  tried_.clear();
  giving_.clear();
  return std::nullopt;
}

}  // namespace spate::hub
