#include "spate/hub/server/metrics.hpp"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

namespace spate::hub {

struct Metrics::Requests {
  prometheus::Registry registry;
  prometheus::Family<prometheus::Counter>& counts =
      prometheus::BuildCounter().Name("spate_requests_total").Help("Requests that have ended").Register(registry);
  prometheus::Family<prometheus::Histogram>& times = prometheus::BuildHistogram()
                                                         .Name("spate_request_seconds")
                                                         .Help("From a request to the end of its answer")
                                                         .Register(registry);
};

Metrics::Metrics() : requests_(std::make_unique<Requests>()) {}
Metrics::~Metrics() = default;

void Metrics::count_request(const std::string& route, int status, double seconds) {
  const prometheus::Histogram::BucketBoundaries buckets{0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100};
  requests_->counts.Add({{"route", route}, {"status", std::to_string(status)}}).Increment();
  requests_->times.Add({{"route", route}}, buckets).Observe(seconds);
}

std::string Metrics::text(const HostReport& report) const {
  prometheus::Registry now;
  const auto gauge = [&](const char* name, const char* help, const prometheus::Labels& labels, uint64_t value) {
    prometheus::BuildGauge().Name(name).Help(help).Register(now).Add(labels).Set(static_cast<double>(value));
  };
  const auto counter = [&](const char* name, const char* help, const prometheus::Labels& labels, uint64_t value) {
    prometheus::BuildCounter().Name(name).Help(help).Register(now).Add(labels).Increment(static_cast<double>(value));
  };
  const DeviceReport& device = report.device;
  for (const auto& [part, bytes] : {NamedBytes("total", device.total),
                                    {"free", device.free},
                                    {"others", device.others()},
                                    {"reserve", device.reserve},
                                    {"hub", device.hub()}}) {
    gauge("spate_device_bytes", "The device's memory", {{"part", std::string(part)}}, bytes);
  }
  for (size_t cause = 0; cause < kCauseNames.size(); ++cause) {
    counter("spate_released_bytes_total", "Memory given back to the driver",
            {{"cause", std::string(kCauseNames.at(cause))}}, report.released.at(cause));
  }
  for (const ModelReport& model : report.models) {
    const prometheus::Labels own{{"model", model.name}};
    gauge("spate_model_loaded", "Whether the model is on the device", own,
          model.residence == Residence::Loaded ? 1 : 0);
    gauge("spate_model_requests", "Requests that run or wait", own, model.usage.requests);
    gauge("spate_model_context_tokens", "The tokens that its cache holds", own, model.context);
    for (const auto& [part, bytes] : model.memory.parts()) {
      gauge("spate_model_bytes", "A model's device memory", {{"model", model.name}, {"part", std::string(part)}},
            bytes);
    }
    counter("spate_prompt_tokens_total", "The tokens of prompts", own, model.usage.tokens_in);
    counter("spate_cached_tokens_total", "Of those, the ones that the cache held", own, model.usage.tokens_reused);
    counter("spate_generated_tokens_total", "The tokens of replies", own, model.usage.tokens_out);
    if (model.type != ModelType::Vision) continue;
    counter("spate_encoded_pictures_total", "Pictures that went through the tower", own, model.usage.pictures_encoded);
  }
  std::vector<prometheus::MetricFamily> families = now.Collect();
  families.append_range(requests_->registry.Collect());
  return prometheus::TextSerializer().Serialize(families);
}

}  // namespace spate::hub
