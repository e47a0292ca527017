// A region's body, compiled for one set of input shapes, together with the
// buffers that bind it to a step: uploaded inputs, variables and random state.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_REGION_PROGRAM_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_REGION_PROGRAM_H_

#include <array>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "runtime/devices/gpu/commands/compiled_program.h"
#include "runtime/devices/gpu/gpu_queue.h"
#include "runtime/executor/gpu_step_log.h"
#include "runtime/executor/regions/input_buffers.h"
#include "runtime/executor/regions/lower_graph.h"
#include "runtime/executor/tracing/compiled_work.h"
#include "runtime/kernels/random/source.h"
#include "runtime/ops/variable.h"

namespace stepscope {

// Thread-safe. Concurrent steps take turns to queue their work.
class RegionProgram {
 public:
  // `body` must outlive the result. The generation in `options` is replaced by
  // the GPU's own. An error says, in words for the user, why the body must run
  // node by node.
  static absl::StatusOr<std::unique_ptr<RegionProgram>> Create(
      const std::shared_ptr<Gpu>& gpu, const Executor& body,
      absl::Span<const Tensor> inputs, CompileOptions options,
      const KernelHost* host, const StepResources& resources);
  ~RegionProgram();

  // The inputs whose values the program was compiled for.
  absl::Span<const int> fixed_inputs() const { return fixed_inputs_; }

  // Whether the GPU may go on for long, where no timeout can stop it.
  bool may_run_long() const { return may_run_long_; }

  // Whether the program holds for these inputs, and for its variables as they
  // are now.
  bool Fits(const KernelContext& context) const;

  // Sets the context's outputs, and tells the step's log what was launched. It
  // waits for the GPU only if it downloads, and then once. With `is_last`, that
  // wait ends the step's GPU work. Returns false, and has changed nothing, if a
  // variable cannot be bound, say because its shape has just changed.
  absl::StatusOr<bool> Run(KernelContext& context, bool is_last);

 private:
  struct RandomState {
    RandomSource source;
    int64_t blocks = 0;
    int parameter = 0;
    const StepNode* node = nullptr;
    // What the parameter holds once the queued launches have run, if known.
    std::optional<std::array<uint64_t, 3>> on_device;
  };

  RegionProgram(std::shared_ptr<Gpu> gpu, const Executor& body)
      : gpu_(std::move(gpu)), body_(body.plan().graph()) {}

  absl::Status Bind(const LoweredGraph& lowered, const KernelHost* host);
  absl::Status BindInputs(const LoweredGraph& lowered,
                          absl::Span<const Tensor> inputs);
  absl::Status AdvanceRandomStates(const KernelContext& context,
                                   DeviceObserver observer);
  absl::Status Launch(KernelContext& context, absl::Span<Tensor> variables,
                      const DeviceObserver& observer);
  // Returns the event of the last download, or null if there was none.
  absl::StatusOr<std::shared_ptr<StreamEvent>> CopyOut(KernelContext& context,
                                                       DeviceObserver observer);
  void Report(const GpuCounts& counts, GpuStepLog& log) const;

  // First, since the rest holds its memory.
  const std::shared_ptr<Gpu> gpu_;
  const StepGraph& body_;

  std::vector<TensorType> input_types_;
  std::vector<int> fixed_inputs_;
  // One for each fixed input, in main memory.
  std::vector<Tensor> fixed_values_;
  // These four have an entry for each variable.
  std::vector<Tensor> handles_;
  std::vector<Shape> variable_shapes_;
  std::vector<int> variable_parameters_;
  std::vector<Variable::Use> variables_;
  std::vector<LoweredGraph::Fetch> fetches_;
  // For each fetch, whether it goes to main memory.
  std::vector<bool> is_download_;
  bool may_run_long_ = false;
  std::shared_ptr<const CompiledWork> work_;

  // Guards what follows.
  std::mutex mutex_;
  // Those of variables have a value only during a launch.
  std::vector<Tensor> parameters_;
  InputBuffers inputs_;
  std::vector<RandomState> random_states_;
  std::unique_ptr<CompiledProgram> program_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_REGION_PROGRAM_H_
