// The ops whose CPU kernels serve on a GPU too.

#include "runtime/ops/gpu_registry.h"

namespace stepscope {
namespace {

using enum InputPlace;

// It touches no element on the device, and allocates none there.
constexpr GpuKernelDefinition OnHost(std::string_view op,
                                     InputPlaces inputs = {
                                         AnyNumber(kAnywhere)}) {
  return {.op = op,
          .inputs = inputs,
          .takes_integers = true,
          .allocates_on_device = false};
}

// Lists and variables of integers hold indices and counters, which the CPU
// keeps.
constexpr GpuKernelDefinition OfFloats(std::string_view op,
                                       InputPlaces inputs = {
                                           AnyNumber(kAnywhere)}) {
  return {.op = op, .inputs = inputs, .allocates_on_device = false};
}

// It moves elements through strided_copy.h.
constexpr GpuKernelDefinition Layout(std::string_view op,
                                     InputPlaces inputs = {kDevice,
                                                           AnyNumber(kHost)}) {
  return {.op = op, .inputs = inputs, .takes_integers = true};
}

const GpuKernelRegistration kKernels = {
    OnHost("Const"),
    OnHost("NoOp"),
    OnHost("Identity"),
    OnHost("IdentityN"),
    OnHost("PlaceholderWithDefault"),
    OnHost("PreventGradient"),
    OnHost("Snapshot"),
    OnHost("StopGradient"),
    OnHost("_Aliased"),

    OnHost("Shape"),
    OnHost("ShapeN"),
    OnHost("Size"),
    OnHost("Rank"),
    OnHost("EnsureShape"),
    OnHost("Reshape", {kDevice, kHost}),
    OnHost("ExpandDims", {kDevice, kHost}),
    OnHost("Squeeze", {kDevice}),

    OnHost("PartitionedCall"),
    OnHost("StatefulPartitionedCall"),
    OnHost("If"),
    OnHost("StatelessIf"),
    OnHost("Case"),
    OnHost("StatelessCase"),
    OnHost("While"),
    OnHost("StatelessWhile"),
    OnHost("_Frame"),
    OnHost("Switch", {kAnywhere, kHost}),
    OnHost("RefSwitch", {kAnywhere, kHost}),
    OnHost("Merge"),
    OnHost("Enter"),
    OnHost("RefEnter"),
    OnHost("Exit"),
    OnHost("NextIteration"),
    OnHost("LoopCond"),
    OnHost("ControlTrigger"),

    OfFloats("Variable"),
    OfFloats("VariableV2"),
    OfFloats("VarHandleOp"),
    OfFloats("RefIdentity"),
    OfFloats("IsVariableInitialized"),
    OfFloats("VarIsInitializedOp"),
    OfFloats("VariableShape"),
    OfFloats("DisableCopyOnRead"),
    OfFloats("DestroyResourceOp"),

    OfFloats("TensorListReserve", {kHost, kHost}),
    OfFloats("EmptyTensorList", {kHost, kHost}),
    OfFloats("TensorListLength"),
    OfFloats("TensorListElementShape"),
    OfFloats("TensorListResize", {kAnywhere, kHost}),
    OfFloats("TensorListGetItem", {kAnywhere, kHost, kHost}),
    OfFloats("TensorListSetItem", {kAnywhere, kHost, kDevice}),
    OfFloats("TensorListPushBack", {kAnywhere, kDevice}),
    OfFloats("TensorListPopBack", {kAnywhere, kHost}),
    OfFloats("TensorListFromTensor", {kDevice, kHost}),
    {"TensorListStack", {kAnywhere, kHost}},
    {"TensorListGather", {kAnywhere, kHost, kHost}},

    OfFloats("TensorArrayV3", {kHost}),
    OfFloats("TensorArraySizeV3"),
    OfFloats("TensorArrayCloseV3"),
    OfFloats("TensorArrayReadV3", {kAnywhere, kHost, kAnywhere}),
    OfFloats("TensorArrayWriteV3", {kAnywhere, kHost, kDevice, kAnywhere}),
    OfFloats("TensorArrayScatterV3", {kAnywhere, kHost, kDevice, kAnywhere}),
    {"TensorArrayGatherV3", {kAnywhere, kHost, kAnywhere}},

    Layout("Slice"),
    Layout("StridedSlice"),
    Layout("StridedSliceGrad", {AnyNumber(kHost), kDevice}),
    Layout("Transpose"),
    Layout("ReverseV2"),
    Layout("Tile"),
    Layout("BroadcastTo"),
    Layout("Fill", {kHost, kDevice}),
    Layout("ZerosLike", {kDevice}),
    Layout("OnesLike", {kDevice}),
    Layout("ConcatV2", {AnyNumber(kDevice), kHost}),
    Layout("Concat", {kHost, AnyNumber(kDevice)}),
    Layout("Pack", {AnyNumber(kDevice)}),
    Layout("Split", {kHost, kDevice}),
    Layout("SplitV"),
    Layout("Unpack", {kDevice}),
    Layout("Pad"),
    Layout("PadV2", {kDevice, kHost, kDevice}),
    Layout("MirrorPad"),
    Layout("SpaceToBatchND"),
    Layout("BatchToSpaceND"),
    Layout("SpaceToDepth", {kDevice}),
    Layout("DepthToSpace", {kDevice}),
};

}  // namespace
}  // namespace stepscope
