// How all variants of one plan are placed. The regions that may run on either
// device are judged once, so a variant for other shapes keeps their devices.

#ifndef STEPSCOPE_RUNTIME_SESSION_PLAN_PLACING_H_
#define STEPSCOPE_RUNTIME_SESSION_PLAN_PLACING_H_

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/types/span.h"
#include "runtime/core/tensor.h"
#include "runtime/devices/device.h"

namespace stepscope {

struct RegionVerdicts;
struct Settings;
struct StepGraph;
struct StepResources;

bool PlacesByCost(const Settings& settings);

// What one more run of a step would do, from the least effect to the most.
enum class StepEffects {
  kNone,
  // It may change variables, tables or the state of random ops.
  kChangesState,
  // It moves a queue or an iterator on, or exchanges tensors with other steps.
  kUsesUpInput,
};

struct PlanPlacing {
  struct Context {
    const Settings& settings;
    absl::Span<const Device> devices;
    const StepResources& resources;
    // Typical feeds. This is empty if none have been seen yet.
    absl::Span<const Tensor> feeds;
    // Whether the step is of a kind that is compiled for a GPU.
    bool may_compile = true;
  };

  // Places the free regions of a step that stage 1 of the pipeline has built,
  // unless stepscope.prefer_gpu is set. It judges them if `verdicts` is null.
  void Apply(const Context& context, StepGraph& step);

  // Whether close calls will be measured, and so start on the CPU. Otherwise
  // their estimates decide.
  bool will_measure = false;
  // For an eager operation, the device of each feed. Its results then stay on
  // their devices, and a step does not wait for the GPUs.
  std::optional<std::vector<int>> feed_devices;
  // Apply leaves this null if the step has no free region.
  std::shared_ptr<const RegionVerdicts> verdicts;
  // Apply sets this along with the verdicts.
  StepEffects effects = StepEffects::kUsesUpInput;
};

// Two calls of an eager operation that asks for `device` can share a plan only
// if their keys are equal. A plan is made for inputs on certain devices and,
// where the costs place it, for inputs of about a certain size.
std::string PlacingKeyOf(const Settings& settings,
                         absl::Span<const Device> devices,
                         std::string_view device,
                         absl::Span<const Tensor> inputs);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_SESSION_PLAN_PLACING_H_
