// The changes that tuning tries.

#ifndef STEPSCOPE_RUNTIME_PROFILE_TUNING_SEARCH_SPACE_H_
#define STEPSCOPE_RUNTIME_PROFILE_TUNING_SEARCH_SPACE_H_

#include <cstdint>
#include <vector>

#include "proto/stepscope/run.pb.h"
#include "proto/stepscope/tuning.pb.h"
#include "runtime/profile/compare/option_changes.h"

namespace stepscope {

struct Move {
  std::vector<OptionChange> changes;
  // 0 keeps the present batch size.
  int64_t batch_size = 0;
  // Whether the move can matter only by changing the plan. Such a move need not
  // be timed if the plan stays the same.
  bool acts_through_plan = false;
};

// Lists the moves with the likeliest gains first. `start` has a traced step,
// and `cores` are the daemon's.
std::vector<Move> ListMoves(const proto::Run& start,
                            const proto::TuneSettings& settings, int cores);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PROFILE_TUNING_SEARCH_SPACE_H_
