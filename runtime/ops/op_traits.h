// The properties that an op can declare in its table entry:
//
//   {.name = "Reshape", ..., .traits = op_traits::kView}
//
// Passes, the executor and the runner ask an op for its traits and keep no
// lists of op names, so a new op gets their treatment by declaring its own.
// Most kernel files include this header, so a change to it rebuilds them.

#ifndef STEPSCOPE_RUNTIME_OPS_OP_TRAITS_H_
#define STEPSCOPE_RUNTIME_OPS_OP_TRAITS_H_

#include <cstdint>

#include "runtime/ops/op.h"

namespace stepscope::op_traits {

// ---- Arithmetic ----

// Each output element depends only on the input elements at the same position,
// after broadcasting: Relu, AddV2, Cast.
inline constexpr OpTraits kElementwise{uint64_t{1} << 0};

// The op is an element-wise function of one input that networks apply after a
// layer: Relu, Tanh.
inline constexpr OpTraits kActivation{uint64_t{1} << 1};

// The op computes x + y, element by element.
inline constexpr OpTraits kAddition{uint64_t{1} << 2};

// The op computes x - y, element by element.
inline constexpr OpTraits kSubtraction{uint64_t{1} << 3};

// The op computes x * y, element by element.
inline constexpr OpTraits kMultiplication{uint64_t{1} << 4};

// The op computes x / y, element by element, and does not round the quotient of
// floats to a whole number.
inline constexpr OpTraits kDivision{uint64_t{1} << 5};

// Applying the op twice gives back exactly the first input: Neg, LogicalNot.
inline constexpr OpTraits kSelfInverse{uint64_t{1} << 6};

// The op combines the elements of its first input along the axes that its
// second input lists: Sum, Mean, Any.
inline constexpr OpTraits kReduction{uint64_t{1} << 7};

// The op normalises each channel of an image, and its inputs are the image, the
// scale, the offset, the mean and the variance.
inline constexpr OpTraits kBatchNorm{uint64_t{1} << 8};

// ---- Contractions ----

// Each output element is a sum of products of two operands' elements: MatMul,
// Conv2D and its gradients, Einsum.
inline constexpr OpTraits kContraction{uint64_t{1} << 9};

// The op multiplies two matrices, and has the attributes `transpose_a` and
// `transpose_b`.
inline constexpr OpTraits kMatMul{uint64_t{1} << 10};

// The op multiplies two stacks of matrices of the result's dtype, and has the
// attributes `adj_x` and `adj_y`.
inline constexpr OpTraits kBatchMatMul{uint64_t{1} << 11};

// The op is a forward 2-D convolution in which every output channel reads every
// input channel of its group.
inline constexpr OpTraits kConvolution{uint64_t{1} << 12};

// The op is a forward 2-D convolution that filters each input channel by
// itself.
inline constexpr OpTraits kDepthwiseConvolution{uint64_t{1} << 13};

// Bias, residual sum and activation can run inside the op. The fused form of an
// op NAME is the op _NAMEWithEpilogue.
inline constexpr OpTraits kTakesEpilogue{uint64_t{1} << 14};

// The op can run on the float32 kernels in kernels/tiled.
inline constexpr OpTraits kHasTiledKernel{uint64_t{1} << 15};

// ---- Layout ----

// The op's first input and first output are 4-D images whose layout the
// attribute `data_format` gives, and no other input depends on that layout:
// Conv2D, MaxPool, BiasAdd.
inline constexpr OpTraits kImageOp{uint64_t{1} << 16};

// In TensorFlow the op's outputs share the memory of its first input, or, if
// the op is also a kIdentity, of the input with the same index: Reshape,
// Identity. A view of an old-style variable therefore shows later updates of
// the variable.
inline constexpr OpTraits kView{uint64_t{1} << 17};

// The op takes a list of inputs, and is a view when that list has one member:
// AddN, Pack.
inline constexpr OpTraits kViewOfSoleInput{uint64_t{1} << 18};

// Each element of the op's one output is a copy of an input element, and the
// values of the data do not decide which: Transpose, Tile. Pad does not
// qualify, because it adds zeros.
inline constexpr OpTraits kMovesElements{uint64_t{1} << 19};

// The op picks some elements of its first input, and its other inputs say
// which: Slice, GatherV2.
inline constexpr OpTraits kSelectsElements{uint64_t{1} << 20};

// The op's result depends on the shapes of its inputs, never on their elements:
// Shape, Size, Rank.
inline constexpr OpTraits kReadsOnlyShape{uint64_t{1} << 21};

// ---- Graph structure ----

// The op's result is the tensor in its attribute `value`.
inline constexpr OpTraits kConstant{uint64_t{1} << 22};

// The op marks an input of the graph. It must be fed unless it is also a
// kIdentity, whose input is then the default value.
inline constexpr OpTraits kPlaceholder{uint64_t{1} << 23};

// Output N of the op is its input N, so a reader can take that input instead.
inline constexpr OpTraits kIdentity{uint64_t{1} << 24};

// The op returns its input, and matters only to the program that built the
// graph, for example when it derived gradients: StopGradient.
inline constexpr OpTraits kGradientMarker{uint64_t{1} << 25};

// The op only checks or prints values: Assert, CheckNumerics. If it has an
// output, that is its first input.
inline constexpr OpTraits kCheck{uint64_t{1} << 26};

// A user's graph may hold the op although its name starts with an underscore,
// because TensorFlow's master writes it: _Send, _SwitchN.
inline constexpr OpTraits kAllowedInGraphs{uint64_t{1} << 27};

// ---- State ----

// The op names a variable, and returns a handle or a reference to it.
inline constexpr OpTraits kVariable{uint64_t{1} << 28};

// The op returns elements of the variable that is its first input, and changes
// nothing: ReadVariableOp, ResourceGather.
inline constexpr OpTraits kReadsVariable{uint64_t{1} << 29};

// The op may write to the variables that it takes: Assign, ScatterAdd,
// ApplyAdam.
inline constexpr OpTraits kUpdatesVariable{uint64_t{1} << 30};

// The op updates a whole variable by setting it, adding to it or subtracting
// from it.
inline constexpr OpTraits kAssignment{uint64_t{1} << 31};

// The op updates variables by one step of a training algorithm: ApplyAdam.
inline constexpr OpTraits kOptimiser{uint64_t{1} << 32};

// The op returns whether a variable has a value yet.
inline constexpr OpTraits kTestsInitialisation{uint64_t{1} << 33};

// The op names a lookup table that an initialiser must fill before its first
// use.
inline constexpr OpTraits kStaticTable{uint64_t{1} << 34};

// The op puts elements into a queue.
inline constexpr OpTraits kEnqueue{uint64_t{1} << 35};

// The op takes elements out of a queue.
inline constexpr OpTraits kDequeue{uint64_t{1} << 36};

// The op returns a dataset. Its functions run later, whenever an iterator asks
// for an element.
inline constexpr OpTraits kDataset{uint64_t{1} << 37};

// The op gives an iterator its dataset.
inline constexpr OpTraits kStartsIterator{uint64_t{1} << 55};

// The op takes the next element from an iterator.
inline constexpr OpTraits kReadsIterator{uint64_t{1} << 56};

// The op saves, restores or names the files of a checkpoint.
inline constexpr OpTraits kCheckpoint{uint64_t{1} << 38};

// The op reads the file whose path is its input `filename`.
inline constexpr OpTraits kReadsFile{uint64_t{1} << 39};

// The op makes a summary for TensorBoard, or writes one to a file.
inline constexpr OpTraits kSummary{uint64_t{1} << 58};

// ---- Control flow ----

// The op calls the function in its attribute `f` once, with all of its inputs.
inline constexpr OpTraits kCall{uint64_t{1} << 40};

// The op's first input chooses one function, which is called with the other
// inputs: If, Case.
inline constexpr OpTraits kConditional{uint64_t{1} << 41};

// The op calls its function `body` for as long as its function `cond` returns
// true.
inline constexpr OpTraits kWhile{uint64_t{1} << 42};

// The op's kernel decides when its functions run and what they are given, so
// their arguments are not the node's inputs: MapDataset, ReduceDataset, For.
// The functions run on the CPU.
inline constexpr OpTraits kOwnsCalls{uint64_t{1} << 57};

// The op passes its first input to output 1 if its second input is true, and
// otherwise to output 0. The other output is dead.
inline constexpr OpTraits kSwitch{uint64_t{1} << 43};

// The op passes on the one of its inputs that is alive, without waiting for the
// others.
inline constexpr OpTraits kMerge{uint64_t{1} << 44};

// An output of the op can be dead even though the op ran: Switch, _Recv.
inline constexpr OpTraits kMayGiveDeadTensor{uint64_t{1} << 45};

// The op takes a tensor into an old-style loop.
inline constexpr OpTraits kLoopEnter{uint64_t{1} << 46};

// The op takes a tensor out of an old-style loop.
inline constexpr OpTraits kLoopExit{uint64_t{1} << 47};

// The op hands a tensor to a Merge in the next iteration of an old-style loop.
inline constexpr OpTraits kNextIteration{uint64_t{1} << 48};

// The op marks the predicate that decides whether an old-style loop goes on.
inline constexpr OpTraits kLoopCondition{uint64_t{1} << 49};

// The op runs a whole old-style loop, whose one iteration is the node's body.
inline constexpr OpTraits kFrame{uint64_t{1} << 50};

// ---- Other tasks ----

// The op hands its input to a kReceive op in another plan.
inline constexpr OpTraits kSend{uint64_t{1} << 51};

// The op waits for the tensor of a kSend op in another plan.
inline constexpr OpTraits kReceive{uint64_t{1} << 52};

// The op meets the other members of a group to reduce, gather or broadcast a
// tensor. Placement gives it the attribute `_member`, with the name of its
// device.
inline constexpr OpTraits kCollective{uint64_t{1} << 53};

// The op runs even if its inputs are dead, because another task is waiting to
// hear that.
inline constexpr OpTraits kRunsWhenDead{uint64_t{1} << 54};

// Matches both ends of a transfer, since Has asks for any trait of a set.
inline constexpr OpTraits kTransfer = kSend | kReceive;

}  // namespace stepscope::op_traits

#endif  // STEPSCOPE_RUNTIME_OPS_OP_TRAITS_H_
