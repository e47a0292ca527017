#include "runtime/profile/analysis/thread_setup.h"

#include "proto/stepscope/run.pb.h"

namespace stepscope {

ThreadSetup ThreadsOf(const proto::Run& run) {
  const int cores = run.machine().cores();
  if (!run.has_settings() || cores <= 0) return {};
  const proto::EffectiveSettings& settings = run.settings();
  return {.cores = cores,
          .intra_op = settings.intra_op_threads(),
          .inter_op = settings.inter_op_threads(),
          .chose_inter_op = settings.chose_inter_op_threads()};
}

}  // namespace stepscope
