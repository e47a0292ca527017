// GRUBlockCell: one time step of a GRU, with every gate as an output.

#include <algorithm>
#include <array>

#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/math/float_loops.h"
#include "runtime/kernels/nn/gate_matmul.h"

namespace stepscope {
namespace {

// As the schema names them.
enum Input { kX, kHPrev, kWRu, kWC, kBRu, kBC };
enum Output { kR, kU, kC, kH, kNumOutputs };

// For each cell, apart from the matmuls.
constexpr int64_t kFlopsEach = 10;
constexpr double kCyclesEach = 5;

// [batch, cells], which is the shape of every output.
absl::StatusOr<Shape> StateShape(const Operands& operands) {
  ASSIGN_OR_RETURN(const Shape x, WithRank(operands.shape(kX), 2, "x"));
  RETURN_IF_ERROR(
      CheckShape(operands.shape(kHPrev), {x[0], kUnknownDim}, "h_prev"));
  ASSIGN_OR_RETURN(Shape state,
                   MergeShapes(operands.shape(kHPrev), {x[0], kUnknownDim}));
  ASSIGN_OR_RETURN(const int64_t depth, AddDims(x[1], state[1]));
  ASSIGN_OR_RETURN(const int64_t width, MultiplyDims(2, state[1]));
  RETURN_IF_ERROR(CheckShape(operands.shape(kWRu), {depth, width}, "w_ru"));
  RETURN_IF_ERROR(CheckShape(operands.shape(kWC), {depth, state[1]}, "w_c"));
  RETURN_IF_ERROR(CheckShape(operands.shape(kBRu), {width}, "b_ru"));
  RETURN_IF_ERROR(CheckShape(operands.shape(kBC), {state[1]}, "b_c"));
  return state;
}

class GruBlockCell final : public Kernel {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const KernelSpec& spec) {
    const DType dtype = spec.attrs.Type("T");
    if (dtype != DType::kFloat32) return UnsupportedDType(dtype);
    ASSIGN_OR_RETURN(GateMatMul gates, GateMatMul::Create(spec, kWRu));
    ASSIGN_OR_RETURN(GateMatMul candidate, GateMatMul::Create(spec, kWC));
    return std::make_unique<GruBlockCell>(std::move(gates),
                                          std::move(candidate));
  }

  GruBlockCell(GateMatMul gates, GateMatMul candidate)
      : gates_(std::move(gates)), candidate_(std::move(candidate)) {}

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(const Shape shape, StateShape(Operands(context)));
    std::array<Tensor*, kNumOutputs> outputs = {};
    for (int i = 0; i < kNumOutputs; ++i) {
      ASSIGN_OR_RETURN(outputs[i],
                       context.AllocateOutput(i, DType::kFloat32, shape));
    }
    if (shape.num_elements() == 0) return absl::OkStatus();
    const int64_t cells = shape[1];
    const auto for_each_row = [&](const auto& visit) {
      context.pool().ParallelFor(shape[0], kCyclesEach * cells,
                                 [&](int64_t begin, int64_t end) {
                                   for (int64_t row = begin; row < end; ++row)
                                     visit(row * cells);
                                 });
    };
    const auto activate = [&](UnaryLoop function, const float* product,
                              const float* bias, float* gate) {
      for (int64_t c = 0; c < cells; ++c) gate[c] = product[c] + bias[c];
      function(gate, gate, cells);
    };
    const Tensor& x = context.input(kX);
    const auto* previous = context.input(kHPrev).data<float>();
    auto* reset = outputs[kR]->mutable_data<float>();
    auto* update = outputs[kU]->mutable_data<float>();
    auto* proposal = outputs[kC]->mutable_data<float>();
    auto* hidden = outputs[kH]->mutable_data<float>();

    ASSIGN_OR_RETURN(const Tensor gates,
                     gates_.Of(x, context.input(kHPrev), context.input(kWRu),
                               context.resources()));
    // Until the second matmul, `hidden` holds the state after the reset gate.
    for_each_row([&](int64_t at) {
      const float* product = gates.data<float>() + 2 * at;
      const auto* bias = context.input(kBRu).data<float>();
      activate(loops_.sigmoid, product, bias, reset + at);
      activate(loops_.sigmoid, product + cells, bias + cells, update + at);
      for (int64_t i = at; i < at + cells; ++i)
        hidden[i] = previous[i] * reset[i];
    });
    ASSIGN_OR_RETURN(const Tensor candidate,
                     candidate_.Of(x, *outputs[kH], context.input(kWC),
                                   context.resources()));
    for_each_row([&](int64_t at) {
      activate(loops_.tanh, candidate.data<float>() + at,
               context.input(kBC).data<float>(), proposal + at);
      for (int64_t i = at; i < at + cells; ++i)
        hidden[i] = update[i] * (previous[i] - proposal[i]) + proposal[i];
    });
    return absl::OkStatus();
  }

 private:
  const GateMatMul gates_;
  const GateMatMul candidate_;
  const FloatUnaryLoops& loops_ = BestFloatUnaryLoops();
};

absl::Status CellShapes(const ShapeContext& context) {
  ASSIGN_OR_RETURN(const Shape shape, StateShape(Operands(context)));
  std::ranges::fill(context.outputs, shape);
  return absl::OkStatus();
}

Cost CellCost(const CostContext& context) {
  const int64_t depth = context.inputs[kWC].shape[0];
  return {context.outputs[kH].shape.num_elements() * (6 * depth + kFlopsEach),
          context.TotalBytes()};
}

const OpRegistration kOps = {
    {.name = "GRUBlockCell",
     .signature = "(x: T, h_prev: T, w_ru: T, w_c: T, b_ru: T, b_c: T) -> "
                  "(r: T, u: T, c: T, h: T)",
     .attrs = "T: type",
     .shape = CellShapes,
     .cost = CellCost,
     .cpu = GruBlockCell::Create},
};

}  // namespace
}  // namespace stepscope
