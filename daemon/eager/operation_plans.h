// Plans and runs an eager context's ops and functions, and keeps the plans.

#ifndef STEPSCOPE_DAEMON_EAGER_OPERATION_PLANS_H_
#define STEPSCOPE_DAEMON_EAGER_OPERATION_PLANS_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "daemon/cluster/master.h"
#include "daemon/eager/function_store.h"
#include "runtime/core/host_allocator.h"
#include "runtime/session/plan_cache.h"

namespace stepscope {

// Thread-safe. A plan goes by the operation's name, device and attributes and
// by its inputs' dtypes and devices, and is specialised to shapes that repeat.
// Inputs and outputs may be on a GPU, which may still be computing them.
class OperationPlans {
 public:
  static constexpr size_t kMaxPlans = 4096;

  OperationPlans(Session& session, Allocator& allocator)
      : session_(session), allocator_(allocator) {}

  // Sets the master that plans the functions which span tasks, and drops the
  // plans that the previous master made.
  void SetMaster(std::shared_ptr<Master> master);

  std::shared_ptr<Master> master() const { return master_; }

  void Register(const tensorflow::eager::RegisterFunctionOp& function) {
    functions_.Register(function);
  }
  void Remove(const std::string& function);

  absl::StatusOr<std::vector<Tensor>> Run(
      const tensorflow::eager::Operation& operation,
      absl::Span<const Tensor> inputs, const StepOptions& options);

 private:
  struct Entry {
    // The name of the op or the function.
    std::string op;
    std::shared_ptr<const StepPlan> plan;
    bool spans_tasks = false;
    // See ReplaceSpanningFunctions.
    std::shared_ptr<void> callees;
  };
  absl::StatusOr<Entry> Make(const tensorflow::eager::Operation& operation,
                             absl::Span<const Tensor> inputs) const;

  Session& session_;
  Allocator& allocator_;
  FunctionStore functions_;

  std::atomic<std::shared_ptr<Master>> master_;
  PlanCache<std::string, Entry> plans_{kMaxPlans};
  const MemoryPressureHandler pressure_handler_{
      allocator_, [this] { return plans_.DropAnIdlePlan(); }};
};

// Returns the operation's attributes in the form that a node has them.
absl::StatusOr<Attrs> AttrsOf(const tensorflow::eager::Operation& operation,
                              Allocator& allocator);

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_EAGER_OPERATION_PLANS_H_
