// Ops that call a function in a way of their own, and the ops that go with
// them.

#include <algorithm>
#include <atomic>

#include "runtime/graph/device_name.h"
#include "runtime/ops/composition.h"
#include "runtime/ops/kernel_host.h"
#include "runtime/ops/op.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

absl::Status CallAndCheck(KernelContext& context, const Subplan& function,
                          std::vector<Tensor>& values,
                          const std::vector<DType>& dtypes) {
  ASSIGN_OR_RETURN(values,
                   function.Call(std::move(values), context.resources()));
  if (std::ranges::equal(values, dtypes, {}, &Tensor::dtype))
    return absl::OkStatus();
  return InvalidArgument(
      "the function's results do not have the dtypes of the node's outputs");
}

absl::StatusOr<std::unique_ptr<Kernel>> For(const KernelSpec& spec) {
  return MakeClosureKernel([body = spec.subplans[0]->Detach(),
                            dtypes = spec.attrs.TypeList("T")](
                               KernelContext& context) {
    ASSIGN_OR_RETURN(const int32_t start,
                     ScalarOf<int32_t>(context.input(0), "the start"));
    ASSIGN_OR_RETURN(const int32_t limit,
                     ScalarOf<int32_t>(context.input(1), "the limit"));
    ASSIGN_OR_RETURN(const int32_t delta,
                     ScalarOf<int32_t>(context.input(2), "the delta"));
    if (start != limit && (start < limit ? delta <= 0 : delta >= 0))
      return InvalidArgument("steps of ", delta, " do not lead from ", start,
                             " to ", limit);
    std::vector<Tensor> values = InputsOf(context, 3);
    for (int64_t i = start; start < limit ? i < limit : i > limit; i += delta) {
      values.insert(values.begin(), Tensor::Scalar(static_cast<int32_t>(i)));
      RETURN_IF_ERROR(CallAndCheck(context, *body, values, dtypes));
    }
    return SetOutputs(context, std::move(values));
  });
}

// The function runs on this task's CPU, whichever of its devices the target is.
absl::StatusOr<std::unique_ptr<Kernel>> RemoteCall(const KernelSpec& spec) {
  return MakeClosureKernel(
      [function = spec.subplans[0]->Detach(),
       dtypes = spec.attrs.TypeList("Tout"),
       task = spec.host->cpu_name.substr(0, spec.host->cpu_name.rfind('/'))](
          KernelContext& context) {
        ASSIGN_OR_RETURN(const std::string target,
                         ScalarOf<std::string>(context.input(0), "the target"));
        ASSIGN_OR_RETURN(const DeviceName wanted, DeviceName::Parse(target));
        if (!wanted.MergedWith(DeviceName::Parse(task).value_or(DeviceName())))
          return Unimplemented("the target '", target,
                               "' is not in this task, ", task);
        std::vector<Tensor> values = InputsOf(context, 1);
        RETURN_IF_ERROR(CallAndCheck(context, *function, values, dtypes));
        return SetOutputs(context, std::move(values));
      });
}

// Each call is a batch of its own, so none waits for others.
absl::StatusOr<std::unique_ptr<Kernel>> BatchFunction(const KernelSpec& spec) {
  return MakeClosureKernel(
      [function = spec.subplans[0]](KernelContext& context) {
        return SetOutputs(
            context, function->Call(InputsOf(context), context.resources()));
      });
}

// The same for the older pair of ops. The index has one row: the call's id, and
// its first and last row.
absl::Status Batch(KernelContext& context, const Attrs& attrs) {
  static std::atomic<int64_t> calls = 0;
  std::vector<Tensor> outputs = InputsOf(context);
  const int64_t rows = outputs[0].rank() > 0 ? outputs[0].dim(0) : 0;
  const std::vector<int64_t>& allowed = attrs.Ints("allowed_batch_sizes");
  const auto size =
      std::ranges::find_if(allowed, [&](int64_t each) { return each >= rows; });
  Composition op(context);
  for (Tensor& batch : outputs) {
    if (batch.rank() == 0 || batch.dim(0) != rows)
      return InvalidArgument("the inputs must agree in their first dimension");
    if (size == allowed.end() || *size == rows || rows == 0) continue;
    // The first row fills the batch up.
    const Tensor firsts =
        op("Fill", {op.Integers({*size - rows}), Tensor::Scalar(0)});
    batch = op("ConcatV2",
               {batch, op("Gather", {batch, firsts}), Tensor::Scalar(0)});
  }
  const int64_t id = ++calls;
  outputs.insert(outputs.end(), {Tensor::Of<int64_t>({1, 3}, {id, 0, rows}),
                                 Tensor::Scalar(id)});
  return op.Return(std::move(outputs));
}

absl::Status Unbatch(KernelContext& context) {
  const Tensor& index = context.input(1);
  ASSIGN_OR_RETURN(const int64_t id,
                   ScalarOf<int64_t>(context.input(2), "the id"));
  if (index.shape() != Shape{1, 3} || *index.data<int64_t>() != id)
    return InvalidArgument(
        "the batch index must be the one that Batch gave with this id");
  Composition op(context);
  return op.Return(
      {op("Gather",
          {context.input(0), op("Range", {index.View(1, {}), index.View(2, {}),
                                          Tensor::Scalar<int64_t>(1)})})});
}

absl::Status UnbatchGradient(KernelContext& context) {
  return SetOutputs(context, {{context.input(2)}});
}

absl::Status DeviceIndex(KernelContext& context, const Attrs& attrs) {
  const std::vector<std::string>& types = attrs.Strings("device_names");
  context.SetOutput(0, Tensor::Scalar(static_cast<int32_t>(
                           std::ranges::find(types, "CPU") - types.begin())));
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<Kernel>> NotInlined(const KernelSpec& /*spec*/) {
  return NotFound("the graph has no function to differentiate");
}

const OpRegistration kOps = {
    OpaqueOp(
        "For",
        "(start: int32, limit: int32, delta: int32, input: T) -> (output: T)",
        "T: list(type) >= 0; body: func", For)
        .With(op_traits::kOwnsCalls),
    OpaqueOp("RemoteCall", "(target: string, args: Tin) -> (output: Tout)",
             "Tin: list(type) >= 1; Tout: list(type) >= 1; f: func", RemoteCall)
        .With(op_traits::kOwnsCalls),
    OpaqueOp(
        "BatchFunction",
        "(in_tensors: Tin, captured_tensors: Tcaptured) -> (out_tensors: Tout)",
        "f: func; num_batch_threads: int; max_batch_size: int; "
        "batch_timeout_micros: int; max_enqueued_batches: int = 10; "
        "allowed_batch_sizes: list(int) = []; container: string = ''; "
        "shared_name: string = ''; batching_queue: string = ''; "
        "low_priority_max_batch_size: int = 0; "
        "low_priority_batch_timeout_micros: int = 0; "
        "low_priority_allowed_batch_sizes: list(int) = []; "
        "low_priority_max_enqueued_batches: int = 0; mixed_priority_policy: "
        "{'low_priority_padding_with_max_batch_size', "
        "'low_priority_padding_with_next_allowed_batch_size', "
        "'priority_isolation', 'priority_merge'} = "
        "'low_priority_padding_with_max_batch_size'; batch_padding_policy: "
        "{'PAD_UP', 'BATCH_DOWN', 'MINIMIZE_TPU_COST_PER_REQUEST'} = 'PAD_UP'; "
        "Tin: list(type) >= 1; Tcaptured: list(type) >= 0; Tout: list(type) >= "
        "1; enable_large_batch_splitting: bool = false",
        BatchFunction)
        .With(op_traits::kCall),
    StatefulOp(
        "Batch",
        "(in_tensors: T) -> (batched_tensors: T, batch_index: int64, id: "
        "int64)",
        "num_batch_threads: int; max_batch_size: int; max_enqueued_batches: "
        "int = 10; batch_timeout_micros: int; allowed_batch_sizes: list(int) = "
        "[]; grad_timeout_micros: int; container: string = ''; shared_name: "
        "string = ''; batching_queue: string = ''; T: list(type) >= 1",
        WithAttrs<Batch>),
    PureOp("Unbatch",
           "(batched_tensor: T, batch_index: int64, id: int64) -> "
           "(unbatched_tensor: T)",
           "timeout_micros: int; container: string = ''; shared_name: string = "
           "''; T: type",
           FromFunction<Unbatch>),
    PureOp("UnbatchGrad",
           "(original_input: T, batch_index: int64, grad: T, id: int64) -> "
           "(batched_grad: T)",
           "container: string = ''; shared_name: string = ''; T: type",
           FromFunction<UnbatchGradient>),
    // Inlining replaces it.
    OpaqueOp("SymbolicGradient", "(input: Tin) -> (output: Tout)",
             "Tin: list(type) >= 1; Tout: list(type) >= 1; f: func",
             NotInlined),
    StatefulOp("DeviceIndex", "() -> (index: int32)",
               "device_names: list(string)", WithAttrs<DeviceIndex>,
               ScalarShape),
};

}  // namespace
}  // namespace stepscope
