#include "runtime/profile/packed_run.h"

#include <utility>
#include <vector>

namespace stepscope {

absl::Status DamagedRun() {
  return absl::DataLossError("the run is damaged in the daemon's history");
}

absl::StatusOr<std::shared_ptr<const PackedRun>> PackedRun::Create(
    proto::PackedRunFields fields) {
  std::vector<std::pair<NodeStats*, NodeStats>> set_aside;
  for (auto& step : *fields.mutable_traced_steps()) {
    if (!step.metadata().has_step_stats()) continue;
    for (auto& device :
         *step.mutable_metadata()->mutable_step_stats()->mutable_dev_stats()) {
      NodeStats* stats = device.mutable_node_stats();
      set_aside.emplace_back(stats, NodeStats()).second.Swap(stats);
    }
  }
  std::shared_ptr<PackedRun> run(new PackedRun);
  if (!run->outline_->ParseFromString(fields.SerializeAsString()))
    return DamagedRun();
  for (auto& [place, stats] : set_aside) place->Swap(&stats);
  run->fields_ = std::move(fields);
  return run;
}

const PackedRun::NodeStats& PackedRun::NodeStatsOf(int step, int device) const {
  return fields_.traced_steps(step)
      .metadata()
      .step_stats()
      .dev_stats(device)
      .node_stats();
}

absl::StatusOr<proto::Run> PackedRun::Unpack() const {
  proto::Run run;
  if (!run.ParseFromString(fields_.SerializeAsString())) return DamagedRun();
  return run;
}

}  // namespace stepscope
