#include "runtime/profile/analysis/input_stages.h"

#include <algorithm>
#include <map>

namespace stepscope {

std::vector<InputStage> FindInputStages(const Activity& activity) {
  std::vector<double> nanos(activity.nodes.size());
  for (const StepActivity& step : activity.steps) {
    for (const Call& call : step.calls) {
      if (call.kind == proto::SPAN_INPUT_STAGE)
        nanos[call.node] += static_cast<double>(call.duration_ns());
    }
  }
  std::map<std::string_view, InputStage> by_path;
  for (size_t i = 0; i < nanos.size(); ++i) {
    const ActiveNode& node = activity.nodes[i];
    if (nanos[i] > 0)
      by_path[node.name] = {node.name, node.op, nanos[i], nanos[i]};
  }
  for (const auto& [path, stage] : by_path) {
    if (const auto reader = by_path.find(path.substr(0, path.rfind("::")));
        reader != by_path.end() && reader->first != path)
      reader->second.own_ns =
          std::max(reader->second.own_ns - stage.total_ns, 0.0);
  }
  std::vector<InputStage> stages;
  stages.reserve(by_path.size());
  for (const auto& [path, stage] : by_path) stages.push_back(stage);
  std::ranges::stable_sort(stages, std::greater(), &InputStage::own_ns);
  return stages;
}

}  // namespace stepscope
