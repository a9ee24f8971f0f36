#pragma once

#include <atomic>
#include <future>
#include <list>

#include "spate/hub/host/report.hpp"

namespace spate::hub {

/// Which models are on the device. It measures, asks the policy, and does what that says. It serves one thread, and
/// starts another for each load. DeviceLost passes through it; a model's other failures unload that model.
class Residents {
 public:
  struct Entry {
    std::shared_ptr<ServedModel> model;
    Residence residence = Residence::Unloaded;
    bool pinned = false;
    bool withdrawn = false;  ///< Its files have gone or changed, and it never loads again.
    Time last_use;
    std::vector<std::promise<void>> awaited;  ///< Kept when it has loaded, or has been refused.
  };

  /// `wake` is called when a load ends, and `on_event` with each event.
  Residents(Device& device, const MemorySettings& settings, std::function<void()> wake,
            std::function<void(const MemoryEvent&)> on_event);

  /// Adds the model when it is new.
  Entry& entry_of(const std::shared_ptr<ServedModel>& model);
  /// Starts or ends a load, and lets each model do a little work. Gives whether any had some.
  bool advance();
  /// Gives what was done.
  std::vector<MemoryEvent> follow_policy();
  Yielded yield(uint64_t bytes, bool unload);
  /// As in Facilities.
  bool make_room(uint64_t bytes, const ServedModel& asking, bool growth);
  void unload(Entry& entry, const Refusal& why);
  /// Ends every request, unloads all, and from then on turns every request away.
  void close(const Refusal& why);

  uint64_t room_to_grow() const { return policy_.room_to_grow(situation()); }
  void note_failed_allocation() { policy_.note_failed_allocation(situation()); }
  HostReport report() const;

 private:
  DeviceReport measure() const;
  Situation situation() const;
  /// `asking` is in the middle of its own work, so its failure isn't dealt with here.
  std::optional<MemoryEvent> perform(const Action& action, const ServedModel* asking = nullptr);
  /// Gives whether the work went well.
  bool attempt(Entry& entry, const std::function<void()>& work);
  void admit(uint64_t need, const ServedModel& model);
  void start_load(Entry& entry);
  void finish_load();
  static void turn_away(Entry& entry, const Refusal& why);

  Device& device_;
  MemorySettings settings_;
  Policy policy_;
  uint64_t overhead_;
  std::function<void()> wake_;
  std::function<void(const MemoryEvent&)> on_event_;
  std::list<Entry> entries_;
  std::deque<MemoryEvent> events_;
  std::array<uint64_t, kCauseNames.size()> released_{};
  std::optional<Refusal> closed_;

  Entry* loading_ = nullptr;
  uint64_t loading_need_ = 0;
  std::atomic<bool> load_has_ended_ = false;
  std::atomic<bool> load_must_end_ = false;
  std::future<void> load_;
};

}  // namespace spate::hub
