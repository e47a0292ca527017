// Everything that a GPU's stream can be asked to compute.
//
// A job is plain data with a body, which is called once for each index below
// its `count`, in any order and in parallel. If it has kIsForBlocks, the body
// is called by every member of a block, and also gets the block:
//
//   rank(), size()
//   Reduce(value, join)             the join of all members' values
//   Scan(value, identity, join, all)  that of the members before this one
//
// All members must make the same calls. `length` is the work that they share.

#ifndef STEPSCOPE_RUNTIME_DEVICES_WORK_WORK_H_
#define STEPSCOPE_RUNTIME_DEVICES_WORK_WORK_H_

#include <memory>
#include <variant>
#include <vector>

#include "runtime/devices/work/check_jobs.h"
#include "runtime/devices/work/fft_input_job.h"
#include "runtime/devices/work/layout_jobs.h"
#include "runtime/devices/work/library_calls.h"
#include "runtime/devices/work/loop_jobs.h"
#include "runtime/devices/work/map_jobs.h"
#include "runtime/devices/work/row_jobs.h"
#include "runtime/devices/work/training_jobs.h"
#include "runtime/devices/work/window_jobs.h"

namespace stepscope {

template <typename Job>
concept BlockJob = Job::kIsForBlocks;

// Split so that nvcc compiles them in several files.
using ElementJobs =
    std::variant<FloatMapJob, ShortMapJob, IntegerMapJob, FusedMapJob,
                 DoubleMapJob, EpilogueJob, BatchStatisticsJob, CopyJob,
                 GatherJob, ScatterJob, OneHotJob, FoldJob<float>,
                 FoldJob<double>, FoldJob<int64_t>, RankKeysJob, TakeTopJob,
                 WindowMaxJob, SequenceJob, RoundToTf32Job, SeedJob, TallyJob,
                 StopFlagJob, LoopConditionJob, FftInputJob>;
using BlockJobs = std::variant<BlockFoldJob<float>, BlockFoldJob<double>,
                               BlockFoldJob<int64_t>, ScanJob, ArgExtremeJob,
                               SoftmaxJob, CrossEntropyJob, LayerNormJob>;
using TrainingJobs = std::variant<
    RandomJob<Uniform<float>>, RandomJob<Normal<float>>,
    RandomJob<TruncatedNormal<float>>, OptimiserJob<GradientDescent>,
    OptimiserJob<Momentum>, OptimiserJob<KerasMomentum>, OptimiserJob<Adagrad>,
    OptimiserJob<AdagradV2>, OptimiserJob<Adadelta>, OptimiserJob<Adam>,
    OptimiserJob<AdamWithAmsgrad>, OptimiserJob<AdaMax>, OptimiserJob<RmsProp>,
    OptimiserJob<CenteredRmsProp>>;

struct RoutineRun {
  std::shared_ptr<const Routine> routine;
  CallOperands operands = {};
  const void* workspace = nullptr;
};

class LoadedKernel;

// A launch of a generated kernel; see kernel_source.h.
struct KernelRun {
  std::shared_ptr<const LoadedKernel> kernel;
  std::vector<const void*> arguments;
};

struct Work {
  const char* name = "";
  std::variant<ElementJobs, BlockJobs, TrainingJobs, RoutineRun, KernelRun>
      what;
};

template <typename Job>
Work WorkOf(const Job& job) {
  using Jobs = std::conditional_t<
      BlockJob<Job>, BlockJobs,
      std::conditional_t<std::is_constructible_v<ElementJobs, Job>, ElementJobs,
                         TrainingJobs>>;
  return {Job::kName, Jobs(job)};
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_WORK_WORK_H_
