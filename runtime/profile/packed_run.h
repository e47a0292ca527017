// A run whose node stats stay serialized until one is needed, so that a trace
// of a million events opens without building ten million messages.

#ifndef STEPSCOPE_RUNTIME_PROFILE_PACKED_RUN_H_
#define STEPSCOPE_RUNTIME_PROFILE_PACKED_RUN_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "proto/stepscope/packed_run.pb.h"
#include "proto/stepscope/run.pb.h"

namespace stepscope {

// For whatever of a run does not parse.
absl::Status DamagedRun();

class PackedRun {
 public:
  using NodeStats = google::protobuf::RepeatedPtrField<std::string>;

  static absl::StatusOr<std::shared_ptr<const PackedRun>> Create(
      proto::PackedRunFields fields);

  // All of the run, except that its devices have no node stats.
  const proto::Run& outline() const { return *outline_; }

  // Both are positions in the outline.
  const NodeStats& NodeStatsOf(int step, int device) const;

  absl::StatusOr<proto::Run> Unpack() const;

 private:
  PackedRun() = default;

  proto::PackedRunFields fields_;
  google::protobuf::Arena arena_;
  proto::Run* const outline_ =
      google::protobuf::Arena::Create<proto::Run>(&arena_);
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PROFILE_PACKED_RUN_H_
