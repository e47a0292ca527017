#include "runtime/session/pin_outcome.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "runtime/passes/place/pins.h"

namespace stepscope {
namespace {

// One for each pin that does nothing.
std::vector<std::string> FaultsOf(const Pins& pins, const PinTargets& targets) {
  std::vector<DeviceName> devices;
  for (const std::string& device : targets.devices) {
    if (const auto name = DeviceName::Parse(device); name.ok())
      devices.push_back(*name);
  }
  const Pins met = devices.empty() ? pins : PinsToDevices(pins, devices);
  std::set<std::string> used;
  if (targets.graph != nullptr) used = ScopesWithNodes(met, *targets.graph);
  std::vector<std::string> faults;
  for (const auto& [scope, device] : pins) {
    if (!met.contains(scope)) {
      faults.push_back(
          absl::StrCat("'", scope, "' is pinned to ", device,
                       ", which is none of the session's devices"));
    } else if (targets.graph != nullptr && !used.contains(scope)) {
      faults.push_back(absl::StrCat(
          "'", scope, "' matches no node",
          ScopesWithNodes({{scope, device}}, *targets.graph).empty()
              ? " of the model"
              : " that a longer scope does not"));
    }
  }
  return faults;
}

}  // namespace

PinTargets::PinTargets(absl::Span<const Device> own_devices, const Graph* graph)
    : graph(graph) {
  for (const Device& device : own_devices) devices.push_back(device.name);
}

void ReportPins(const PassOptions& passes, const PinTargets& targets,
                proto::OptionsReport& report) {
  using Outcome = proto::OptionOutcome;
  const auto outcome = std::ranges::find(*report.mutable_verdicts(),
                                         "stepscope.pin", &Outcome::field);
  if (outcome == report.mutable_verdicts()->end()) return;
  std::vector<std::string> faults = FaultsOf(passes.pins, targets);
  if (faults.empty()) {
    outcome->set_status(Outcome::HONOURED);
    outcome->set_reason(
        absl::StrCat("the nodes in each scope ask for its device",
                     targets.graph == nullptr
                         ? "; without a model, the scopes are not checked"
                         : ""));
    return;
  }
  const bool some_apply = faults.size() < passes.pins.size();
  if (some_apply) faults.emplace_back("the other pins apply");
  outcome->set_status(some_apply ? Outcome::ADJUSTED : Outcome::NO_EFFECT);
  outcome->set_reason(absl::StrJoin(faults, "; "));
}

proto::OptionsReport ReportForGraph(const Settings& settings,
                                    const Graph& graph) {
  proto::OptionsReport report = settings.report;
  ReportPins(
      settings.passes,
      PinTargets(settings.MakeDevices(kLocalTask, DefaultAllocator()), &graph),
      report);
  return report;
}

}  // namespace stepscope
