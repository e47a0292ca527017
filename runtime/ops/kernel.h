// A kernel computes one node. All that it may touch while it runs is in its
// KernelContext: inputs, outputs, memory, threads and the GPU.

#ifndef STEPSCOPE_RUNTIME_OPS_KERNEL_H_
#define STEPSCOPE_RUNTIME_OPS_KERNEL_H_

#include <atomic>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "runtime/core/cancellation.h"
#include "runtime/core/intra_op_pool.h"
#include "runtime/core/status_macros.h"
#include "runtime/core/tensor.h"
#include "runtime/graph/attrs.h"

namespace stepscope {

// Holds one node output during a step.
struct Slot {
  Tensor tensor;
  // The reads that are still to come.
  std::atomic<int32_t> readers = 0;
};

class DeviceCopier;
class GpuQueue;
class ResourceStore;
struct StepScope;

// Everything that a step lends to a kernel. A kernel reaches nothing else, and
// hands these resources on to the kernels and sub-plans that it calls.
struct StepResources {
  Allocator& allocator;
  IntraOpPool& pool;
  Cancellation& cancellation;
  // The step's deadline, trace and peers, which only the executor's own ops
  // read. It is null when a kernel runs outside a step, as in constant folding.
  const StepScope* scope = nullptr;
  // The state of the dataset iterator whose function is running, or null. As in
  // TensorFlow, a seeded random op there starts anew for each iterator.
  ResourceStore* iterator_state = nullptr;
  // This is null unless the step traces or records its GPU work.
  const DeviceObserver* device_observer = nullptr;
  // These two are set for a kernel that is placed on a GPU. GPU kernels launch
  // through the queue, and layout kernels copy through the copier.
  GpuQueue* gpu = nullptr;
  DeviceCopier* device_copier = nullptr;
};

// One execution of one node. The number and the dtypes of the inputs agree with
// the op's schema; their shapes and values are the user's, and must be checked.
class KernelContext {
 public:
  KernelContext(const StepResources& resources, Slot* slots,
                absl::Span<const int32_t> input_slots,
                int32_t first_output_slot, int num_outputs)
      : resources_(resources),
        slots_(slots),
        input_slots_(input_slots),
        outputs_(slots + first_output_slot),
        num_outputs_(num_outputs) {}

  int num_inputs() const { return static_cast<int>(input_slots_.size()); }
  int num_outputs() const { return num_outputs_; }
  const Tensor& input(int index) const {
    return slots_[input_slots_[index]].tensor;
  }

  // A kernel that succeeds has set every output in one of these three ways,
  // unless it means the output to be dead.
  void SetOutput(int index, Tensor tensor) {
    outputs_[index].tensor = std::move(tensor);
  }
  absl::StatusOr<Tensor*> AllocateOutput(int index, DType dtype,
                                         const Shape& shape);
  // Takes over the memory of one of the `candidates` (input indices) if it has
  // this dtype and size and nothing else will read it. That input can still be
  // read, and changes as the output is written.
  absl::StatusOr<Tensor*> ReuseInputOrAllocateOutput(
      std::initializer_list<int> candidates, int index, DType dtype,
      const Shape& shape);

  // Whether nothing else will read the input, nor shares its elements or
  // object.
  bool IsLastUseOfInput(int index) const;

  // Returns the input. At its last use the tensor leaves its slot, so that the
  // caller is its only holder and may change it in place.
  Tensor TakeInput(int index);
  // Empties the input's slot if nothing else will read it, so that it no longer
  // shares its elements. Returns whether it did.
  bool ReleaseInput(int index);
  // Puts an input back after its last use was taken, for a trace to read its
  // shape.
  void ReturnInput(int index, Tensor tensor) {
    slots_[input_slots_[index]].tensor = std::move(tensor);
  }

  absl::StatusOr<Tensor> AllocateTemporary(DType dtype,
                                           const Shape& shape) const {
    return Tensor::Create(dtype, shape, resources_.allocator);
  }

  IntraOpPool& pool() const { return resources_.pool; }
  const StepResources& resources() const { return resources_; }

 private:
  const StepResources& resources_;
  Slot* slots_;
  absl::Span<const int32_t> input_slots_;
  Slot* outputs_;
  int num_outputs_;
};

class AsyncKernel;

// Made once for a node of a plan, and run by any number of steps at once.
class Kernel {
 public:
  virtual ~Kernel() = default;

  // An error says what is wrong; the executor adds the node's name.
  virtual absl::Status Run(KernelContext& context) const = 0;

  virtual const AsyncKernel* AsAsync() const { return nullptr; }

  // The share of its op's arithmetic that the latest run really did. It is
  // below 1 for a method that saves multiplications, such as Winograd's.
  virtual double WorkShare() const { return 1; }
};

// A kernel that may wait, for which it holds no thread.
class AsyncKernel : public Kernel {
 public:
  using Done = std::function<void(absl::Status)>;

  // Where a kernel subscribes to the step's cancellation. The caller destroys
  // it after `done`, and never from inside it.
  using Watch = std::optional<Cancellation::Subscription>;

  // Calls `done` exactly once, from any thread, and soon after the step is
  // cancelled. The context is valid until then.
  virtual void Start(KernelContext& context, Watch& watch, Done done) const = 0;

  // Starts, and blocks until done.
  absl::Status Run(KernelContext& context) const final;

  const AsyncKernel* AsAsync() const final { return this; }
};

class LoopBody;

// A plan that a kernel may run: a branch, a loop's body or a dataset's
// function. `resources` are those of the calling kernel's context.
class Subplan {
 public:
  virtual ~Subplan() = default;

  // Runs the plan once, and returns its results.
  virtual absl::StatusOr<std::vector<Tensor>> Call(
      std::vector<Tensor> arguments, const StepResources& resources) const = 0;

  // Sets up one step, which `loop` may run any number of times. See
  // loop_body.h.
  virtual absl::Status Open(
      const StepResources& resources,
      absl::FunctionRef<absl::Status(LoopBody&)> loop) const = 0;

  // Returns the same plan, for later steps of the session to call. That plan
  // checks its arguments, keeps to the calling thread, and is neither traced
  // nor watched.
  virtual std::shared_ptr<const Subplan> Detach() const = 0;

  // What a call may do besides computing its results.
  struct Effects {
    // It reads or changes state other than files, so the order of calls
    // matters.
    bool uses_state = false;
    // It has a kernel that may wait for another step, as a dequeue does.
    bool may_wait = false;

    void Add(const Effects& more) {
      uses_state |= more.uses_state;
      may_wait |= more.may_wait;
    }
  };
  virtual Effects effects() const { return {true, true}; }
};

struct Function;
struct KernelHost;
class SharedWeights;

// What a kernel is made from. Valid only during that call.
struct KernelSpec {
  // Checked against the op's schema, with the defaults filled in.
  const Attrs& attrs;
  // For each input, the value that it has in every step, or null. This is the
  // hook for packing weights once.
  absl::Span<const Tensor* const> constant_inputs;
  std::string_view node_name;
  // See kernel_host.h. Never null for a stateful op.
  const KernelHost* host = nullptr;
  // One for each function that the attributes name, in the schema's order. They
  // outlive the kernel.
  absl::Span<const Subplan* const> subplans;
  // Where a kernel keeps the constants that it packs, so that other plans find
  // them. May be null. See shared_weights.h.
  std::shared_ptr<SharedWeights> shared_weights;
  // These two let a dataset be written as a graph again. The functions are
  // those that the node names, and all that those name in turn.
  std::string_view op_name;
  absl::Span<const std::shared_ptr<const Function>> functions;
};

using KernelFactory =
    absl::StatusOr<std::unique_ptr<Kernel>> (*)(const KernelSpec&);

// The factory of a kernel class. If its attributes can be wrong, the class has
// `static absl::StatusOr<std::unique_ptr<Kernel>> Create(const KernelSpec&)`,
// which is a factory itself; otherwise a constructor from the spec will do.
template <typename KernelClass>
absl::StatusOr<std::unique_ptr<Kernel>> Construct(const KernelSpec& spec) {
  return std::unique_ptr<Kernel>(new KernelClass(spec));
}

std::unique_ptr<Kernel> MakeFunctionKernel(absl::Status (*run)(KernelContext&));

// The factory of a kernel that needs no attributes, and so is a plain function.
template <absl::Status (*Run)(KernelContext&)>
absl::StatusOr<std::unique_ptr<Kernel>> FromFunction(
    const KernelSpec& /*spec*/) {
  return MakeFunctionKernel(Run);
}

std::unique_ptr<Kernel> MakeClosureKernel(
    std::function<absl::Status(KernelContext&)> run);

// The factory of a kernel that reads its attributes in every run. That suits an
// op whose own work dwarfs finding them by name.
template <absl::Status (*Run)(KernelContext&, const Attrs&)>
absl::StatusOr<std::unique_ptr<Kernel>> WithAttrs(const KernelSpec& spec) {
  return MakeClosureKernel([attrs = spec.attrs](KernelContext& context) {
    return Run(context, attrs);
  });
}

// Returns a kernel whose one output is always `value`, such as a resource's
// handle.
std::unique_ptr<Kernel> MakeValueKernel(Tensor value);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_OPS_KERNEL_H_
