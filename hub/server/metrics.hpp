#pragma once

#include <memory>

#include "spate/hub/host/report.hpp"

namespace spate::hub {

/// What Prometheus scrapes. It serves any thread.
class Metrics {
 public:
  Metrics();
  ~Metrics();

  void count_request(const std::string& route, int status, double seconds);
  std::string text(const HostReport& report) const;

 private:
  struct Requests;
  std::unique_ptr<Requests> requests_;
};

}  // namespace spate::hub
