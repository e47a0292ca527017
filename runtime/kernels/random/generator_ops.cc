// The ops of tf.random.Generator, whose state is a variable of a counter and a
// key, and the ops that make and permute integers.

#include <algorithm>

#include "absl/random/random.h"
#include "runtime/kernels/array/listed_shape.h"
#include "runtime/kernels/random/generator_state.h"
#include "runtime/kernels/random/index_shuffle.h"
#include "runtime/kernels/random/source.h"
#include "runtime/ops/composition.h"
#include "runtime/ops/op.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

absl::Status Skip(KernelContext& context) {
  ASSIGN_OR_RETURN(const int64_t algorithm,
                   ToInteger(context.input(1), "the algorithm"));
  RETURN_IF_ERROR(CheckRank(context.input(2), 0, "delta"));
  ASSIGN_OR_RETURN(
      Tensor state,
      ReadAndSkip(context, algorithm, *context.input(2).data<uint64_t>()));
  if (context.num_outputs() > 0) context.SetOutput(0, std::move(state));
  return absl::OkStatus();
}

// Runs a stateless op on the generator's state.
absl::Status Generate(KernelContext& context, const Attrs& attrs,
                      std::string_view stateless) {
  // The oldest op has no input for the algorithm.
  const int first = std::min(context.num_inputs() - 1, 2);
  ASSIGN_OR_RETURN(const int64_t algorithm,
                   first == 1 ? kPhiloxAlgorithm
                              : ToInteger(context.input(1), "the algorithm"));
  ASSIGN_OR_RETURN(const Shape shape, ListedShape(Operands(context), first));
  ASSIGN_OR_RETURN(Tensor state,
                   ReadAndSkip(context, algorithm, shape.num_elements()));
  state = state.Reinterpreted(DType::kUint64, state.shape());
  std::vector<Tensor> inputs = InputsOf(context, first);
  inputs.insert(inputs.begin() + 1, {state.View(2, {1}), state.View(0, {2}),
                                     Tensor::Scalar(kPhiloxAlgorithm)});
  return SetOutputs(
      context, Evaluate(stateless, {{"dtype", attrs.Type("dtype")}}, inputs,
                        context.resources()));
}

absl::Status Normals(KernelContext& context, const Attrs& attrs) {
  return Generate(context, attrs, "StatelessRandomNormalV2");
}
absl::Status TruncatedNormals(KernelContext& context, const Attrs& attrs) {
  return Generate(context, attrs, "StatelessTruncatedNormalV2");
}
absl::Status Fractions(KernelContext& context, const Attrs& attrs) {
  return Generate(context, attrs, "StatelessRandomUniformV2");
}
absl::Status BoundedIntegers(KernelContext& context, const Attrs& attrs) {
  return Generate(context, attrs, "StatelessRandomUniformIntV2");
}
absl::Status Bits(KernelContext& context, const Attrs& attrs) {
  return Generate(context, attrs, "StatelessRandomUniformFullIntV2");
}

absl::Status UnseededBits(KernelContext& context, const Attrs& attrs) {
  absl::BitGen entropy;
  const Tensor seed = Tensor::Vector<int64_t>(
      {static_cast<int64_t>(entropy()), static_cast<int64_t>(entropy())});
  return SetOutputs(context,
                    Evaluate("StatelessRandomUniformFullInt",
                             {{"dtype", attrs.Type("dtype")}},
                             {context.input(0), seed}, context.resources()));
}

// Each of the three inputs has one value, or one for each index. A seed is
// three numbers.
absl::Status ShuffleIndices(KernelContext& context, const Attrs& attrs) {
  constexpr int64_t kMaxRounds = 1024;
  const int64_t rounds = attrs.Int("rounds");
  if (rounds < 4 || rounds > kMaxRounds || rounds % 2 != 0)
    return InvalidArgument("rounds must be even, and between 4 and ",
                           kMaxRounds);
  const Tensor& given_seeds = context.input(1);
  if (!kIntegerTypes.Contains(attrs.Type("dtype")))
    return UnsupportedDType(attrs.Type("dtype"));
  if (context.input(0).rank() > 1 || context.input(2).rank() > 1 ||
      given_seeds.rank() == 0 || given_seeds.rank() > 2 ||
      given_seeds.shape().back() != 3)
    return InvalidArgument(
        "the index and max_index must be scalars or vectors, and the seed [3] "
        "or [n, 3]");
  Shape shape;
  for (const Shape& each :
       {context.input(0).shape(), context.input(2).shape(),
        Shape(given_seeds.shape().dims().first(given_seeds.rank() - 1))}) {
    ASSIGN_OR_RETURN(shape, BroadcastShapes(shape, each));
  }
  Composition op(context);
  const Tensor indices = op.Cast(context.input(0), DType::kUint64);
  const Tensor seeds = op.Cast(given_seeds, DType::kUint32);
  const Tensor limits = op.Cast(context.input(2), DType::kUint64);
  RETURN_IF_ERROR(op.status());
  ASSIGN_OR_RETURN(Tensor shuffled,
                   context.AllocateTemporary(DType::kUint64, shape));
  for (int64_t i = 0; i < shuffled.num_elements(); ++i) {
    RETURN_IF_ERROR(context.resources().cancellation.status());
    const uint64_t index = indices.data<uint64_t>()[i % indices.num_elements()];
    const uint64_t limit = limits.data<uint64_t>()[i % limits.num_elements()];
    const uint32_t* seed =
        seeds.data<uint32_t>() + 3 * i % seeds.num_elements();
    if (index > limit)
      return InvalidArgument("the index ", index, " is above max_index, ",
                             limit);
    shuffled.mutable_data<uint64_t>()[i] = ShuffledIndex(
        index, {seed[0], seed[1], seed[2]}, limit, static_cast<int>(rounds));
  }
  return op.Return({op.Cast(shuffled, attrs.Type("dtype"))});
}

const OpRegistration kOps = {
    StatefulOp(
        "RngReadAndSkip",
        "(resource: resource, alg: int32, delta: uint64) -> (value: int64)", "",
        FromFunction<Skip>)
        .With(op_traits::kUpdatesVariable),
    StatefulOp("RngSkip",
               "(resource: resource, algorithm: int64, delta: int64) -> ()", "",
               FromFunction<Skip>)
        .With(op_traits::kUpdatesVariable),
    StatefulOp("StatefulStandardNormal",
               "(resource: resource, shape: shape_dtype) -> (output: dtype)",
               "dtype: type = float32; shape_dtype: type = int64",
               WithAttrs<Normals>)
        .With(op_traits::kUpdatesVariable),
    StatefulOp("StatefulStandardNormalV2",
               "(resource: resource, algorithm: int64, shape: shape_dtype) -> "
               "(output: dtype)",
               "dtype: type = float32; shape_dtype: type = int64",
               WithAttrs<Normals>)
        .With(op_traits::kUpdatesVariable),
    StatefulOp("StatefulTruncatedNormal",
               "(resource: resource, algorithm: int64, shape: shape_dtype) -> "
               "(output: dtype)",
               "dtype: type = float32; shape_dtype: type = int64",
               WithAttrs<TruncatedNormals>)
        .With(op_traits::kUpdatesVariable),
    StatefulOp("StatefulUniform",
               "(resource: resource, algorithm: int64, shape: shape_dtype) -> "
               "(output: dtype)",
               "dtype: type = float32; shape_dtype: type = int64",
               WithAttrs<Fractions>)
        .With(op_traits::kUpdatesVariable),
    StatefulOp("StatefulUniformInt",
               "(resource: resource, algorithm: int64, shape: shape_dtype, "
               "minval: dtype, maxval: dtype) -> (output: dtype)",
               "dtype: type = int64; shape_dtype: type = int64",
               WithAttrs<BoundedIntegers>)
        .With(op_traits::kUpdatesVariable),
    StatefulOp("StatefulUniformFullInt",
               "(resource: resource, algorithm: int64, shape: shape_dtype) -> "
               "(output: dtype)",
               "dtype: type = uint64; shape_dtype: type = int64",
               WithAttrs<Bits>)
        .With(op_traits::kUpdatesVariable),
    StatefulOp("NonDeterministicInts",
               "(shape: shape_dtype) -> (output: dtype)",
               "dtype: type = int64; shape_dtype: type = int64",
               WithAttrs<UnseededBits>, ShapeInFirstInput),
    PureOp("RandomIndexShuffle",
           "(index: dtype, seed: Tseed, max_index: dtype) -> (output: dtype)",
           "rounds: int = 4; dtype: type; Tseed: type",
           WithAttrs<ShuffleIndices>),
};

}  // namespace
}  // namespace stepscope
