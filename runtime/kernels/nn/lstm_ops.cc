// LSTMBlockCell: one time step of an LSTM, with every gate as an output.

#include <algorithm>
#include <array>

#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/math/float_loops.h"
#include "runtime/kernels/nn/precision.h"

namespace stepscope {
namespace {

// As the schema names them.
enum Input { kX, kCsPrev, kHPrev, kW, kWci, kWcf, kWco, kB, kNumInputs };
enum Output { kI, kCs, kF, kO, kCi, kCo, kH, kNumOutputs };

using Inputs = std::array<Tensor, kNumInputs>;
using Outputs = std::array<Tensor, kNumOutputs>;

constexpr int64_t kGates = 4;

// For each cell, apart from the matrix product.
constexpr int64_t kFlopsEach = 14;
constexpr double kCyclesEach = 15;

absl::Status CheckShape(const Shape& given, const Shape& wanted,
                        std::string_view name) {
  if (MergeShapes(given, wanted).ok()) return absl::OkStatus();
  return InvalidArgument(name, " must have the shape ", wanted, ", not ",
                         given);
}

// [batch, cells], which is the shape of every output.
absl::StatusOr<Shape> StateShape(const Operands& operands, bool use_peephole) {
  ASSIGN_OR_RETURN(const Shape x, WithRank(operands.shape(kX), 2, "x"));
  RETURN_IF_ERROR(
      CheckShape(operands.shape(kCsPrev), {x[0], kUnknownDim}, "cs_prev"));
  ASSIGN_OR_RETURN(Shape state,
                   MergeShapes(operands.shape(kCsPrev), {x[0], kUnknownDim}));
  if (state[0] == 0 || state[1] == 0)
    return InvalidArgument("the state must not be empty, but is ", state);
  ASSIGN_OR_RETURN(const int64_t depth, AddDims(x[1], state[1]));
  ASSIGN_OR_RETURN(const int64_t width, MultiplyDims(kGates, state[1]));
  RETURN_IF_ERROR(CheckShape(operands.shape(kHPrev), state, "h_prev"));
  RETURN_IF_ERROR(CheckShape(operands.shape(kW), {depth, width}, "w"));
  RETURN_IF_ERROR(CheckShape(operands.shape(kB), {width}, "b"));
  const Shape peephole = {use_peephole ? state[1] : kUnknownDim};
  for (const Input input : {kWci, kWcf, kWco})
    RETURN_IF_ERROR(CheckShape(operands.shape(input), peephole, "a peephole"));
  return state;
}

class LstmBlockCell final : public Kernel {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const KernelSpec& spec) {
    const DType dtype = spec.attrs.Type("T");
    if (ComputeType(dtype) != DType::kFloat32) return UnsupportedDType(dtype);
    const Tensor* weights =
        dtype == DType::kFloat32 ? spec.constant_inputs[kW] : nullptr;
    ASSIGN_OR_RETURN(
        std::unique_ptr<Kernel> product,
        MakeKernel("MatMul", {}, {DType::kFloat32, DType::kFloat32},
                   {nullptr, weights}));
    return std::make_unique<LstmBlockCell>(spec.attrs, std::move(product));
  }

  LstmBlockCell(const Attrs& attrs, std::unique_ptr<Kernel> product)
      : forget_bias_(attrs.Float("forget_bias")),
        cell_clip_(attrs.Float("cell_clip")),
        use_peephole_(attrs.Bool("use_peephole")),
        product_(std::move(product)) {}

  absl::Status Run(KernelContext& context) const override {
    const StepResources& resources = context.resources();
    ASSIGN_OR_RETURN(const Shape shape,
                     StateShape(Operands(context), use_peephole_));
    Inputs inputs;
    for (int i = 0; i < kNumInputs; ++i) {
      ASSIGN_OR_RETURN(inputs[i],
                       CastTo(DType::kFloat32, context.input(i), resources));
    }
    ASSIGN_OR_RETURN(const Tensor gates, Gates(context, inputs));
    Outputs outputs;
    for (Tensor& output : outputs) {
      ASSIGN_OR_RETURN(output,
                       context.AllocateTemporary(DType::kFloat32, shape));
    }
    context.pool().ParallelFor(shape[0],
                               kCyclesEach * static_cast<double>(shape[1]),
                               [&](int64_t begin, int64_t end) {
                                 for (int64_t row = begin; row < end; ++row)
                                   Advance(inputs, gates, row, outputs);
                               });
    for (int i = 0; i < kNumOutputs; ++i) {
      ASSIGN_OR_RETURN(Tensor output, CastTo(context.input(kX).dtype(),
                                             outputs[i], resources));
      context.SetOutput(i, std::move(output));
    }
    return absl::OkStatus();
  }

 private:
  // x and h_prev side by side, times w.
  absl::StatusOr<Tensor> Gates(const KernelContext& context,
                               const Inputs& inputs) const {
    const int64_t batch = inputs[kX].dim(0);
    ASSIGN_OR_RETURN(
        Tensor joined,
        context.AllocateTemporary(DType::kFloat32, {batch, inputs[kW].dim(0)}));
    auto* next = joined.mutable_data<float>();
    for (int64_t row = 0; row < batch; ++row) {
      for (const Input part : {kX, kHPrev}) {
        const int64_t size = inputs[part].dim(1);
        next = std::copy_n(inputs[part].data<float>() + row * size, size, next);
      }
    }
    ASSIGN_OR_RETURN(
        std::vector<Tensor> product,
        RunKernel(*product_, {joined, inputs[kW]}, 1, context.resources()));
    return std::move(product[0]);
  }

  void Advance(const Inputs& inputs, const Tensor& gates, int64_t row,
               Outputs& outputs) const {
    const int64_t cells = inputs[kCsPrev].dim(1);
    const auto row_of = [&](Output output) {
      return outputs[output].mutable_data<float>() + row * cells;
    };
    const auto add_peephole = [&](Input weights, const float* state,
                                  float* gate) {
      if (!use_peephole_) return;
      const auto* weight = inputs[weights].data<float>();
      for (int64_t c = 0; c < cells; ++c) gate[c] += state[c] * weight[c];
    };

    const float* product = gates.data<float>() + row * kGates * cells;
    const auto* bias = inputs[kB].data<float>();
    // In the order of the columns of w.
    for (const Output output : {kI, kCi, kF, kO}) {
      float* gate = row_of(output);
      const float extra = output == kF ? forget_bias_ : 0;
      for (int64_t c = 0; c < cells; ++c)
        gate[c] = product[c] + bias[c] + extra;
      product += cells;
      bias += cells;
    }

    const float* previous = inputs[kCsPrev].data<float>() + row * cells;
    float* input_gate = row_of(kI);
    float* forget_gate = row_of(kF);
    float* candidate = row_of(kCi);
    float* state = row_of(kCs);
    add_peephole(kWci, previous, input_gate);
    add_peephole(kWcf, previous, forget_gate);
    loops_.sigmoid(input_gate, input_gate, cells);
    loops_.sigmoid(forget_gate, forget_gate, cells);
    loops_.tanh(candidate, candidate, cells);
    for (int64_t c = 0; c < cells; ++c)
      state[c] = input_gate[c] * candidate[c] + forget_gate[c] * previous[c];
    if (cell_clip_ > 0) {
      for (int64_t c = 0; c < cells; ++c)
        state[c] = std::clamp(state[c], -cell_clip_, cell_clip_);
    }

    float* output_gate = row_of(kO);
    float* squashed = row_of(kCo);
    float* hidden = row_of(kH);
    add_peephole(kWco, state, output_gate);
    loops_.sigmoid(output_gate, output_gate, cells);
    loops_.tanh(state, squashed, cells);
    for (int64_t c = 0; c < cells; ++c)
      hidden[c] = output_gate[c] * squashed[c];
  }

  const float forget_bias_;
  // No limit unless it is positive.
  const float cell_clip_;
  const bool use_peephole_;
  const std::unique_ptr<Kernel> product_;
  const FloatUnaryLoops& loops_ = BestFloatUnaryLoops();
};

absl::Status CellShapes(const ShapeContext& context) {
  ASSIGN_OR_RETURN(
      const Shape shape,
      StateShape(Operands(context), context.attrs.Bool("use_peephole")));
  std::ranges::fill(context.outputs, shape);
  return absl::OkStatus();
}

Cost CellCost(const CostContext& context) {
  const int64_t depth = context.inputs[kW].shape[0];
  return {context.outputs[kH].shape.num_elements() *
              (2 * kGates * depth + kFlopsEach),
          context.TotalBytes()};
}

const OpRegistration kOps = {
    {.name = "LSTMBlockCell",
     .signature = "(x: T, cs_prev: T, h_prev: T, w: T, wci: T, wcf: T, wco: T, "
                  "b: T) -> (i: T, cs: T, f: T, o: T, ci: T, co: T, h: T)",
     .attrs = "T: type; forget_bias: float = 1; cell_clip: float = 3; "
              "use_peephole: bool = false",
     .shape = CellShapes,
     .cost = CellCost,
     .cpu = LstmBlockCell::Create},
};

}  // namespace
}  // namespace stepscope
