// Plans and runs an eager context's ops and functions, and keeps the plans.

#ifndef STEPSCOPE_DAEMON_EAGER_OPERATION_PLANS_H_
#define STEPSCOPE_DAEMON_EAGER_OPERATION_PLANS_H_

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "daemon/cluster/master.h"
#include "daemon/eager/function_store.h"

namespace stepscope {

// Thread-safe. A plan goes by the operation's name, device and attributes and
// by its inputs' dtypes, and is specialised to shapes that repeat.
class OperationPlans {
 public:
  static constexpr size_t kMaxPlans = 4096;

  OperationPlans(Session& session, Allocator& allocator)
      : session_(session), allocator_(allocator) {}

  // The one that runs functions which span tasks. Their plans start anew.
  void SetMaster(std::shared_ptr<Master> master);

  void Register(const tensorflow::eager::RegisterFunctionOp& function) {
    functions_.Register(function);
  }
  void Remove(const std::string& function);

  absl::StatusOr<std::vector<Tensor>> Run(
      const tensorflow::eager::Operation& operation,
      absl::Span<const Tensor> inputs, const StepOptions& options);

 private:
  struct Plan {
    std::string op;
    std::shared_ptr<const PreparedStep> step;
    // Both are null unless it spans tasks.
    std::shared_ptr<Master> master;
    std::shared_ptr<const ClusterPlan> spread;
  };
  struct Cached {
    std::shared_ptr<const Plan> plan;
    int64_t last_use = 0;
  };

  absl::StatusOr<std::shared_ptr<const Plan>> Find(
      const tensorflow::eager::Operation& operation,
      absl::Span<const Tensor> inputs);
  absl::StatusOr<Plan> Make(const tensorflow::eager::Operation& operation,
                            absl::Span<const Tensor> inputs,
                            std::shared_ptr<Master> master) const;

  Session& session_;
  Allocator& allocator_;
  FunctionStore functions_;

  std::mutex mutex_;
  std::shared_ptr<Master> master_;
  absl::flat_hash_map<std::string, Cached> plans_;
  int64_t uses_ = 0;
};

// As a node has them.
absl::StatusOr<Attrs> AttrsOf(const tensorflow::eager::Operation& operation,
                              Allocator& allocator);

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_EAGER_OPERATION_PLANS_H_
