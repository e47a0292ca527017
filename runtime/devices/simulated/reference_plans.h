// What the libraries are documented to do with the plans of
// work/library_plans.h. A plan that they do not support is UNIMPLEMENTED, and
// one that makes no sense is INTERNAL.

#ifndef STEPSCOPE_RUNTIME_DEVICES_SIMULATED_REFERENCE_PLANS_H_
#define STEPSCOPE_RUNTIME_DEVICES_SIMULATED_REFERENCE_PLANS_H_

#include <memory>

#include "runtime/devices/simulated/simulated_platform.h"
#include "runtime/devices/work/library_plans.h"

namespace stepscope {

// Gives a ReferenceRoutine. A plan has one choice, unless the machine says
// otherwise.
absl::StatusOr<std::shared_ptr<const Routine>> PrepareReferencePlan(
    const LibraryPlan& plan, int choice, const SimulatedMachine& machine);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_SIMULATED_REFERENCE_PLANS_H_
