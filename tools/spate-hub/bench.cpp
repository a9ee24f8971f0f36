#include "commands.hpp"
#include "spate/hub/store/store.hpp"

namespace spate::hub {

void bench(const CommonOptions& common, SpeedOptions options) {
  const Setup setup(common);
  const auto model = LanguageModel::load(Checkpoint(resolve_model(common.model)), setup.device());
  options.precision = common.precision;
  options.profile = common.verbose;
  measure_speed(*model, setup.registry(), options, write_result);
  setup.report(false);
}

}  // namespace spate::hub
