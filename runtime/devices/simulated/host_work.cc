#include "runtime/devices/simulated/host_work.h"

#include <any>
#include <barrier>
#include <thread>
#include <vector>

#include "absl/log/absl_check.h"
#include "absl/log/absl_log.h"
#include "runtime/core/denormal_mode.h"
#include "runtime/devices/simulated/reference_calls.h"

namespace stepscope {
namespace {

// Larger jobs get a block of one, which is much quicker.
constexpr int64_t kMostElementsForThreads = 256;
constexpr int kThreadsInBlock = 3;

struct Meeting {
  explicit Meeting(int size) : barrier(size), values(size) {}

  std::barrier<> barrier;
  std::vector<std::any> values;
};

class Block {
 public:
  // With no meeting it is alone.
  Block(int rank, Meeting* meeting) : rank_(rank), meeting_(meeting) {}

  int rank() const { return rank_; }
  int size() const { return meeting_ != nullptr ? kThreadsInBlock : 1; }

  template <typename T, typename Join>
  T Reduce(T value, const Join& join) {
    Scan(value, value, join, value);
    return value;
  }

  template <typename T, typename Join>
  T Scan(T value, T identity, const Join& join, T& all) {
    T before = identity;
    all = value;
    if (meeting_ == nullptr) return before;
    meeting_->values[rank_] = value;
    meeting_->barrier.arrive_and_wait();
    for (int member = 0; member < size(); ++member) {
      const T other = std::any_cast<T>(meeting_->values[member]);
      if (member == rank_ && member > 0) before = all;
      all = member == 0 ? other : join(all, other);
    }
    meeting_->barrier.arrive_and_wait();
    return before;
  }

 private:
  const int rank_;
  Meeting* const meeting_;
};

// Backwards, since nothing may depend on the order.
template <typename Job>
void Run(const Job& job) {
  ABSL_CHECK_GT(job.count, 0);
  // nvcc compiles jobs with -ftz. A block's threads inherit the mode.
  const DenormalMode mode(/*flush=*/true);
  if constexpr (BlockJob<Job>) {
    const auto serve = [&job](int rank, Meeting* meeting) {
      Block block(rank, meeting);
      for (int64_t i = job.count - 1; i >= 0; --i) job(i, block);
    };
    if (job.count * job.length > kMostElementsForThreads)
      return serve(0, nullptr);
    Meeting meeting(kThreadsInBlock);
    std::array<std::jthread, kThreadsInBlock> members;
    for (int rank = 0; rank < kThreadsInBlock; ++rank)
      members[rank] = std::jthread(serve, rank, &meeting);
  } else {
    for (int64_t i = job.count - 1; i >= 0; --i) job(i);
  }
}

void Run(const RoutineRun& run) {
  // NVIDIA's libraries compute with denormals.
  const DenormalMode mode(/*flush=*/false);
  static_cast<const ReferenceRoutine&>(*run.routine)
      .Run(run.operands, run.workspace);
}

void Run(const KernelRun& /*run*/) {
  ABSL_LOG(FATAL) << "only a SimulatedKernel can run generated text";
}

template <typename... Jobs>
void Run(const std::variant<Jobs...>& jobs) {
  std::visit([](const auto& job) { Run(job); }, jobs);
}

}  // namespace

void RunOnHost(const Work& work) { Run(work.what); }

}  // namespace stepscope
