#pragma once

#include "spate/hub/models/listener.hpp"

namespace spate::hub::parakeet {

RecognizerFacts facts_of(const Checkpoint& checkpoint, const DeviceInfo& device, Scalar precision);
std::unique_ptr<Recognizer> load(const Checkpoint& checkpoint, const Destination& destination, const Registry& registry,
                                 Scalar precision);

}  // namespace spate::hub::parakeet
