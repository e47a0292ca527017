// Addition: of two operands, of a bias, and of many.

#include <algorithm>
#include <string>

#include "runtime/kernels/list/variant.h"
#include "runtime/kernels/math/expression_op.h"

namespace stepscope {
namespace {

constexpr auto kAdd = [](Number x, Number y) { return x + y; };
constexpr const ScalarExpression& kSum = kExpressionOf<kAdd, kWideNumbers>;

struct Concatenate {
  static std::string Apply(const std::string& x, const std::string& y) {
    return x + y;
  }
};

KernelOrError AddOrConcatenate(const KernelSpec& spec) {
  if (spec.attrs.Type("T") != DType::kString)
    return MakeExpressionKernel(kSum, spec);
  return MakeStructKernel<Concatenate, std::string, 2>();
}

bool HasChannelsFirst(const Attrs& attrs) {
  return attrs.Find("data_format") != nullptr &&
         attrs.String("data_format") == "NCHW";
}

absl::Status CheckBias(const Shape& value, const Shape& bias,
                       bool channels_first) {
  if (bias.has_rank() && bias.rank() != 1)
    return InvalidArgument("the bias must be a vector, but its shape is ",
                           bias);
  if (!value.has_rank()) return absl::OkStatus();
  if (value.rank() < 2) {
    return InvalidArgument(
        "the input must have at least 2 dimensions, but its shape is ", value);
  }
  const int64_t channels = channels_first ? value[1] : value.back();
  if (bias.has_rank() && !DimsAgree(channels, bias[0])) {
    return InvalidArgument("the input ", value, " has ", channels,
                           " channels, but the bias has ", bias[0]);
  }
  return absl::OkStatus();
}

absl::Status BiasAddShape(const ShapeContext& context) {
  const bool channels_first = HasChannelsFirst(context.attrs);
  const Shape& bias = context.inputs[1];
  RETURN_IF_ERROR(CheckBias(context.inputs[0], bias, channels_first));
  Shape& shape = context.outputs[0] = context.inputs[0];
  if (shape.has_rank() && bias.IsFullyKnown())
    shape[channels_first ? 1 : shape.rank() - 1] = bias[0];
  return absl::OkStatus();
}

class BiasAddKernel final : public Kernel {
 public:
  static KernelOrError Create(const KernelSpec& spec) {
    ASSIGN_OR_RETURN(const ElementFunction add,
                     ElementFunction::Create({&kSum}, spec.attrs.Type("T")));
    return std::make_unique<BiasAddKernel>(add, HasChannelsFirst(spec.attrs));
  }

  BiasAddKernel(const ElementFunction& add, bool channels_first)
      : add_(add), channels_first_(channels_first) {}

  absl::Status Run(KernelContext& context) const override {
    const Tensor& value = context.input(0);
    const Tensor& bias = context.input(1);
    RETURN_IF_ERROR(CheckBias(value.shape(), bias.shape(), channels_first_));
    ASSIGN_OR_RETURN(Tensor * output,
                     context.ReuseInputOrAllocateOutput({0}, 0, value.dtype(),
                                                        value.shape()));
    if (channels_first_) {
      Shape column = bias.shape();
      while (column.rank() < value.rank() - 1) column.Append(1);
      Broadcast(context.pool(), add_, value, bias.Reshaped(std::move(column)),
                *output);
    } else {
      Broadcast(context.pool(), add_, value, bias, *output);
    }
    return absl::OkStatus();
  }

 private:
  const ElementFunction add_;
  const bool channels_first_;
};

absl::Status AddNShape(const ShapeContext& context) {
  for (const Shape& input : context.inputs) {
    ASSIGN_OR_RETURN(context.outputs[0],
                     MergeShapes(context.outputs[0], input));
  }
  return absl::OkStatus();
}

Cost AddNCost(const CostContext& context) {
  return {(std::ssize(context.inputs) - 1) *
              context.outputs[0].shape.num_elements(),
          context.TotalBytes()};
}

class AddNKernel final : public Kernel {
 public:
  static KernelOrError Create(const KernelSpec& spec) {
    if (spec.attrs.Type("T") == DType::kVariant)
      return MakeFunctionKernel(AddVariants);
    ASSIGN_OR_RETURN(const ElementFunction add,
                     ElementFunction::Create({&kSum}, spec.attrs.Type("T")));
    return std::make_unique<AddNKernel>(add);
  }

  explicit AddNKernel(const ElementFunction& add) : add_(add) {}

  absl::Status Run(KernelContext& context) const override {
    const Tensor& first = context.input(0);
    const int num_inputs = context.num_inputs();
    if (num_inputs == 1) {
      context.SetOutput(0, first);
      return absl::OkStatus();
    }
    for (int i = 1; i < num_inputs; ++i) {
      if (context.input(i).shape() != first.shape()) {
        return InvalidArgument(
            "the inputs must have one shape, but input 0 is ", first.shape(),
            " and input ", i, " is ", context.input(i).shape());
      }
    }
    // Any later input would be overwritten before it is read.
    ASSIGN_OR_RETURN(Tensor * sum,
                     context.ReuseInputOrAllocateOutput(
                         {0, 1}, 0, first.dtype(), first.shape()));
    context.pool().ParallelFor(
        first.num_elements(), add_.cycles_each() * num_inputs,
        [&](int64_t begin, int64_t end) {
          for (; begin < end; begin += kBlock)
            AddBlock(context, begin, std::min(kBlock, end - begin), *sum);
        });
    return absl::OkStatus();
  }

 private:
  // So many partial sums stay in the cache from one input to the next.
  static constexpr int64_t kBlock = 2048;

  void AddBlock(const KernelContext& context, int64_t begin, int64_t count,
                Tensor& sum) const {
    const int64_t offset = begin * add_.operand_size();
    for (int i = 1; i < context.num_inputs(); ++i) {
      const Tensor& so_far = i == 1 ? context.input(0) : sum;
      add_.Apply(OperandForm::kVectorVector, so_far.bytes() + offset,
                 context.input(i).bytes() + offset,
                 sum.mutable_bytes() + offset, count);
    }
  }

  const ElementFunction add_;
};

constexpr OpDefinition BiasAddOp(std::string_view name,
                                 std::string_view attrs) {
  return ExpressionOp<kAdd, kWideNumbers, OperandShapes::kOwnRule>(
      {.name = name,
       .signature = "(value: T, bias: T) -> (output: T)",
       .attrs = attrs,
       .shape = BiasAddShape,
       .cpu = BiasAddKernel::Create});
}

const OpRegistration kOps = {
    ExpressionOp<kAdd, kWideNumbers>({.name = "Add",
                                      .cpu = AddOrConcatenate,
                                      .traits = op_traits::kAddition}),
    ExpressionOp<kAdd, kWideNumbers>(
        {.name = "AddV2", .traits = op_traits::kAddition}),
    BiasAddOp("BiasAdd", "T: type; data_format: {'NHWC', 'NCHW'} = 'NHWC'")
        .With(op_traits::kImageOp),
    BiasAddOp("BiasAddV1", "T: type"),
    {.name = "AddN",
     .signature = "(inputs: N * T) -> (sum: T)",
     .attrs = "N: int >= 1; T: type",
     .shape = AddNShape,
     .cost = AddNCost,
     .cpu = WithHalves<AddNKernel::Create>,
     .generic_over_objects = true,
     .traits = op_traits::kViewOfSoleInput},
    {.name = "AccumulateNV2",
     .signature = "(inputs: N * T) -> (sum: T)",
     .attrs = "N: int >= 1; T: type; shape: shape",
     .shape = AddNShape,
     .cost = AddNCost,
     .cpu = WithHalves<AddNKernel::Create>},
};

}  // namespace
}  // namespace stepscope
