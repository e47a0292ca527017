// One time step of an LSTM, or a sequence of them, with every gate as an
// output.

#include <algorithm>
#include <array>

#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/math/float_loops.h"
#include "runtime/kernels/nn/gate_matmul.h"
#include "runtime/kernels/nn/precision.h"

namespace stepscope {
namespace {

// As the schema names them.
enum Input { kX, kCsPrev, kHPrev, kW, kWci, kWcf, kWco, kB, kNumInputs };
enum Output { kI, kCs, kF, kO, kCi, kCo, kH, kNumOutputs };

using Inputs = std::array<Tensor, kNumInputs>;
using Outputs = std::array<Tensor, kNumOutputs>;

constexpr int64_t kGates = 4;

// For each cell, apart from the matmul.
constexpr int64_t kFlopsEach = 14;
constexpr double kCyclesEach = 15;

// An op for a sequence has its length before the other inputs, and a leading
// axis for time on x and on the outputs.
int FirstInput(int num_inputs) { return num_inputs - kNumInputs; }

// The shape of every output: [batch, cells] for one step.
absl::StatusOr<Shape> StateShape(const Operands& operands, bool use_peephole) {
  const int first = FirstInput(operands.size());
  const auto check = [&](Input input, const Shape& wanted,
                         std::string_view name) {
    return CheckShape(operands.shape(first + input), wanted, name);
  };
  if (first > 0) RETURN_IF_ERROR(operands.CheckScalar(0, "seq_len_max"));
  ASSIGN_OR_RETURN(const Shape x,
                   WithRank(operands.shape(first + kX), first + 2, "x"));
  const Shape rows = {x[first], kUnknownDim};
  RETURN_IF_ERROR(check(kCsPrev, rows, "cs_prev"));
  ASSIGN_OR_RETURN(Shape state,
                   MergeShapes(operands.shape(first + kCsPrev), rows));
  if (state[0] == 0 || state[1] == 0)
    return InvalidArgument("the state must not be empty, but is ", state);
  ASSIGN_OR_RETURN(const int64_t depth, AddDims(x.back(), state[1]));
  ASSIGN_OR_RETURN(const int64_t width, MultiplyDims(kGates, state[1]));
  RETURN_IF_ERROR(check(kHPrev, state, "h_prev"));
  RETURN_IF_ERROR(check(kW, {depth, width}, "w"));
  RETURN_IF_ERROR(check(kB, {width}, "b"));
  const Shape peephole = {use_peephole || first > 0 ? state[1] : kUnknownDim};
  for (const Input input : {kWci, kWcf, kWco})
    RETURN_IF_ERROR(check(input, peephole, "a peephole"));
  if (first > 0) state.Insert(0, x[0]);
  return state;
}

class Lstm final : public Kernel {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const KernelSpec& spec) {
    const DType dtype = spec.attrs.Type("T");
    if (ComputeType(dtype) != DType::kFloat32) return UnsupportedDType(dtype);
    const int first = FirstInput(static_cast<int>(spec.constant_inputs.size()));
    ASSIGN_OR_RETURN(GateMatMul product, GateMatMul::Create(spec, first + kW));
    return std::make_unique<Lstm>(spec.attrs, std::move(product));
  }

  Lstm(const Attrs& attrs, GateMatMul product)
      : is_v2_(attrs.Find("forget_bias") == nullptr),
        forget_bias_(is_v2_ ? 0 : attrs.Float("forget_bias")),
        cell_clip_(attrs.Float("cell_clip")),
        use_peephole_(attrs.Bool("use_peephole")),
        product_(std::move(product)) {}

  absl::Status Run(KernelContext& context) const override {
    const StepResources& resources = context.resources();
    const int first = FirstInput(context.num_inputs());
    ASSIGN_OR_RETURN(const Shape shape,
                     StateShape(Operands(context), use_peephole_));
    Inputs inputs;
    for (int i = 0; i < kNumInputs; ++i) {
      ASSIGN_OR_RETURN(inputs[i], CastTo(DType::kFloat32,
                                         context.input(first + i), resources));
    }
    Outputs outputs;
    for (Tensor& output : outputs) {
      ASSIGN_OR_RETURN(output,
                       context.AllocateTemporary(DType::kFloat32, shape));
    }
    RETURN_IF_ERROR(first == 0 ? Step(inputs, outputs, resources)
                               : Sequence(*context.input(0).data<int64_t>(),
                                          inputs, outputs, resources));
    for (int i = 0; i < kNumOutputs; ++i)
      RETURN_IF_ERROR(
          SetOutputAs(context, i, context.input(first).dtype(), outputs[i]));
    return absl::OkStatus();
  }

 private:
  // The outputs are zero after `length` steps.
  absl::Status Sequence(int64_t length, Inputs inputs, Outputs& outputs,
                        const StepResources& resources) const {
    const Tensor x = inputs[kX];
    if (length < 0 || length > x.dim(0))
      return InvalidArgument("seq_len_max is ", length, ", but x has ",
                             x.dim(0), " time steps");
    const auto at = [](const Tensor& sequence, int64_t time) {
      return sequence.View(time * sequence.dim(1) * sequence.dim(2),
                           {sequence.dim(1), sequence.dim(2)});
    };
    for (Tensor& output : outputs)
      std::ranges::fill(output.mutable_values<float>().subspan(
                            length * inputs[kHPrev].num_elements()),
                        0);
    for (int64_t time = 0; time < length; ++time) {
      RETURN_IF_ERROR(resources.cancellation.status());
      Outputs now;
      for (int i = 0; i < kNumOutputs; ++i) now[i] = at(outputs[i], time);
      inputs[kX] = at(x, time);
      RETURN_IF_ERROR(Step(inputs, now, resources));
      inputs[kCsPrev] = now[kCs];
      inputs[kHPrev] = now[kH];
    }
    return absl::OkStatus();
  }

  absl::Status Step(const Inputs& inputs, Outputs& outputs,
                    const StepResources& resources) const {
    ASSIGN_OR_RETURN(const Tensor gates, product_.Of(inputs[kX], inputs[kHPrev],
                                                     inputs[kW], resources));
    resources.pool.ParallelFor(
        gates.dim(0), kCyclesEach * static_cast<double>(inputs[kHPrev].dim(1)),
        [&](int64_t begin, int64_t end) {
          for (int64_t row = begin; row < end; ++row)
            Advance(inputs, gates, row, outputs);
        });
    return absl::OkStatus();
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
    for (const Output output : {kI, is_v2_ ? kF : kCi, is_v2_ ? kCi : kF, kO}) {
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

  // BlockLSTMV2 orders the gates differently, and has no forget bias.
  const bool is_v2_;
  const float forget_bias_;
  // No limit unless it is positive.
  const float cell_clip_;
  const bool use_peephole_;
  const GateMatMul product_;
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
  const int64_t depth = context.inputs.end()[kW - kNumInputs].shape[0];
  return {context.outputs[kH].shape.num_elements() *
              (2 * kGates * depth + kFlopsEach),
          context.TotalBytes()};
}

constexpr OpDefinition LstmOp(std::string_view name, std::string_view signature,
                              std::string_view attrs) {
  return {name, signature, attrs, CellShapes, CellCost, Lstm::Create};
}

#define STEP_ARGUMENTS                                                   \
  "x: T, cs_prev: T, h_prev: T, w: T, wci: T, wcf: T, wco: T, b: T) -> " \
  "(i: T, cs: T, f: T, o: T, ci: T, co: T, h: T)"

constexpr std::string_view kSequenceSignature =
    "(seq_len_max: int64, " STEP_ARGUMENTS;
constexpr std::string_view kAttrs =
    "T: type; forget_bias: float = 1; cell_clip: float = 3; use_peephole: bool "
    "= false";

const OpRegistration kOps = {
    LstmOp("LSTMBlockCell", "(" STEP_ARGUMENTS, kAttrs),
    LstmOp("BlockLSTM", kSequenceSignature, kAttrs),
    LstmOp("BlockLSTMV2", kSequenceSignature,
           "T: type; cell_clip: float = 0; use_peephole: bool = false"),
};

}  // namespace
}  // namespace stepscope
