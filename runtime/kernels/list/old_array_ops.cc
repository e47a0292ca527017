// The first two versions of the TensorArray ops. Each finds its array by name,
// and runs the third version.

#include <utility>

#include "runtime/kernels/list/array_names.h"
#include "runtime/ops/composition.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

constexpr std::string_view kClose = "TensorArrayCloseV3";
constexpr std::string_view kConcat = "TensorArrayConcatV3";
constexpr std::string_view kGather = "TensorArrayGatherV3";
constexpr std::string_view kRead = "TensorArrayReadV3";
constexpr std::string_view kScatter = "TensorArrayScatterV3";
constexpr std::string_view kSize = "TensorArraySizeV3";
constexpr std::string_view kSplit = "TensorArraySplitV3";
constexpr std::string_view kWrite = "TensorArrayWriteV3";

// Runs an op of the third version on the array and these further inputs.
absl::StatusOr<std::vector<Tensor>> OnArray(std::string_view op,
                                            const KernelContext& context,
                                            const Attrs& attrs,
                                            const KernelHost& host,
                                            std::vector<Tensor> inputs) {
  ASSIGN_OR_RETURN(Tensor array, FindArray(context.input(0), host));
  inputs.insert(inputs.begin(), std::move(array));
  return Evaluate(op, attrs, inputs, context.resources(), &host);
}

template <const std::string_view& kOp>
absl::Status Forward(KernelContext& context, const Attrs& attrs,
                     const KernelHost& host) {
  return SetOutputs(context,
                    OnArray(kOp, context, attrs, host, InputsOf(context, 1)));
}

template <auto kHandleOf>
absl::Status Create(KernelContext& context, const Attrs& attrs,
                    const KernelHost& host) {
  ASSIGN_OR_RETURN(const std::vector<Tensor> made,
                   Evaluate("TensorArrayV3", attrs, {context.input(0)},
                            context.resources(), &host));
  ASSIGN_OR_RETURN(Tensor handle, kHandleOf(made[0], host));
  context.SetOutput(0, std::move(handle));
  return absl::OkStatus();
}

template <auto kHandleOf>
absl::Status Gradient(KernelContext& context, const Attrs& attrs,
                      const KernelHost& host) {
  ASSIGN_OR_RETURN(
      const std::vector<Tensor> made,
      OnArray("TensorArrayGradV3", context, attrs, host, {context.input(1)}));
  ASSIGN_OR_RETURN(Tensor handle, kHandleOf(made[0], host));
  context.SetOutput(0, std::move(handle));
  return absl::OkStatus();
}

Tensor IndicesBelow(Composition& op, const Tensor& count) {
  return op("Range", {Tensor::Scalar(0), count, Tensor::Scalar(1)});
}

absl::Status Pack(KernelContext& context, const Attrs& attrs,
                  const KernelHost& host) {
  const Tensor& flow = context.input(1);
  ASSIGN_OR_RETURN(const std::vector<Tensor> size,
                   OnArray(kSize, context, attrs, host, {flow}));
  Composition op(context);
  const Tensor indices = IndicesBelow(op, size[0]);
  RETURN_IF_ERROR(op.status());
  return SetOutputs(context,
                    OnArray(kGather, context, attrs, host, {indices, flow}));
}

absl::Status Unpack(KernelContext& context, const Attrs& attrs,
                    const KernelHost& host) {
  const Tensor& value = context.input(1);
  if (value.rank() == 0) return InvalidArgument("a scalar cannot be unpacked");
  Composition op(context);
  const Tensor indices =
      IndicesBelow(op, op.Cast(Tensor::Scalar(value.dim(0)), DType::kInt32));
  RETURN_IF_ERROR(op.status());
  return SetOutputs(context, OnArray(kScatter, context, attrs, host,
                                     {indices, value, context.input(2)}));
}

const OpRegistration kOps = {
    StatefulOp(
        "TensorArray", "(size: int32) -> (handle: Ref(string))",
        "dtype: type; dynamic_size: bool = false; clear_after_read: bool = "
        "true; tensor_array_name: string = ''; element_shape: shape = unknown",
        WithHost<Create<ReferenceToArray>>),
    StatefulOp(
        "TensorArrayV2", "(size: int32) -> (handle: string)",
        "dtype: type; element_shape: shape = unknown; dynamic_size: bool = "
        "false; clear_after_read: bool = true; tensor_array_name: string = ''",
        WithHost<Create<NameOfArray>>),
    StatefulOp(
        "TensorArrayGrad",
        "(handle: string, flow_in: float32) -> (grad_handle: Ref(string))",
        "source: string", WithHost<Gradient<ReferenceToArray>>),
    StatefulOp("TensorArrayGradV2",
               "(handle: string, flow_in: float32) -> (grad_handle: string)",
               "source: string", WithHost<Gradient<NameOfArray>>),
    StatefulOp("TensorArrayPack",
               "(handle: Ref(string), flow_in: float32) -> (value: dtype)",
               "dtype: type; element_shape: shape = unknown", WithHost<Pack>),
    StatefulOp("TensorArrayUnpack",
               "(handle: Ref(string), value: T, flow_in: float32) -> "
               "(flow_out: float32)",
               "T: type", WithHost<Unpack>),
    StatefulOp("TensorArrayClose", "(handle: Ref(string)) -> ()", "",
               WithHost<Forward<kClose>>),
    StatefulOp("TensorArrayCloseV2", "(handle: string) -> ()", "",
               WithHost<Forward<kClose>>),
    StatefulOp("TensorArrayConcat",
               "(handle: Ref(string), flow_in: float32) -> (value: dtype, "
               "lengths: int64)",
               "dtype: type; element_shape_except0: shape = unknown",
               WithHost<Forward<kConcat>>),
    StatefulOp(
        "TensorArrayConcatV2",
        "(handle: string, flow_in: float32) -> (value: dtype, lengths: int64)",
        "dtype: type; element_shape_except0: shape = unknown",
        WithHost<Forward<kConcat>>),
    StatefulOp("TensorArrayGather",
               "(handle: Ref(string), indices: int32, flow_in: float32) -> "
               "(value: dtype)",
               "dtype: type; element_shape: shape = unknown",
               WithHost<Forward<kGather>>),
    StatefulOp(
        "TensorArrayGatherV2",
        "(handle: string, indices: int32, flow_in: float32) -> (value: dtype)",
        "dtype: type; element_shape: shape = unknown",
        WithHost<Forward<kGather>>),
    StatefulOp("TensorArrayRead",
               "(handle: Ref(string), index: int32, flow_in: float32) -> "
               "(value: dtype)",
               "dtype: type", WithHost<Forward<kRead>>),
    StatefulOp(
        "TensorArrayReadV2",
        "(handle: string, index: int32, flow_in: float32) -> (value: dtype)",
        "dtype: type", WithHost<Forward<kRead>>),
    StatefulOp("TensorArrayScatter",
               "(handle: Ref(string), indices: int32, value: T, flow_in: "
               "float32) -> (flow_out: float32)",
               "T: type", WithHost<Forward<kScatter>>),
    StatefulOp("TensorArrayScatterV2",
               "(handle: string, indices: int32, value: T, flow_in: float32) "
               "-> (flow_out: float32)",
               "T: type", WithHost<Forward<kScatter>>),
    StatefulOp("TensorArraySize",
               "(handle: Ref(string), flow_in: float32) -> (size: int32)", "",
               WithHost<Forward<kSize>>),
    StatefulOp("TensorArraySizeV2",
               "(handle: string, flow_in: float32) -> (size: int32)", "",
               WithHost<Forward<kSize>>),
    StatefulOp("TensorArraySplit",
               "(handle: Ref(string), value: T, lengths: int64, flow_in: "
               "float32) -> (flow_out: float32)",
               "T: type", WithHost<Forward<kSplit>>),
    StatefulOp("TensorArraySplitV2",
               "(handle: string, value: T, lengths: int64, flow_in: float32) "
               "-> (flow_out: float32)",
               "T: type", WithHost<Forward<kSplit>>),
    StatefulOp("TensorArrayWrite",
               "(handle: Ref(string), index: int32, value: T, flow_in: "
               "float32) -> (flow_out: float32)",
               "T: type", WithHost<Forward<kWrite>>),
    StatefulOp("TensorArrayWriteV2",
               "(handle: string, index: int32, value: T, flow_in: float32) -> "
               "(flow_out: float32)",
               "T: type", WithHost<Forward<kWrite>>),
};

}  // namespace
}  // namespace stepscope
