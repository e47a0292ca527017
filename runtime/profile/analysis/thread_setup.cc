#include "runtime/profile/analysis/thread_setup.h"

#include <algorithm>

#include "proto/stepscope/run.pb.h"

namespace stepscope {

ThreadSetup ThreadsOf(const proto::Run& run) {
  const int cores = run.machine().cores();
  if (run.summary().engine() != "stepscope" || cores <= 0) return {};
  const tensorflow::ConfigProto& config = run.options().config();
  const int pool = run.options().run_options().inter_op_thread_pool();
  int inter_op = pool < 0 ? 1 : config.inter_op_parallelism_threads();
  if (pool >= 0 && pool < config.session_inter_op_thread_pool_size() &&
      config.session_inter_op_thread_pool(pool).num_threads() > 0)
    inter_op = config.session_inter_op_thread_pool(pool).num_threads();
  const int intra_op = config.intra_op_parallelism_threads();
  return {.cores = cores,
          .intra_op = intra_op > 0 ? intra_op : cores,
          .inter_op = inter_op == 0 ? cores : std::max(inter_op, 1),
          .chose_inter_op = inter_op != 0};
}

}  // namespace stepscope
