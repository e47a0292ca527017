// The gradients of the fused GRU and LSTM cells, as formulas of other ops.

#include "runtime/ops/composition.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

Tensor Times(Composition& op, const Tensor& x, const Tensor& y) {
  return op("Mul", {x, y});
}
Tensor Plus(Composition& op, const Tensor& x, const Tensor& y) {
  return op("AddV2", {x, y});
}
Tensor ColumnSums(Composition& op, const Tensor& x) {
  return op("Sum", {x, Tensor::Scalar(0)});
}

// The gradients of the input and of the state that were multiplied by
// `weights`.
std::pair<Tensor, Tensor> ThroughWeights(Composition& op,
                                         const Tensor& gradient,
                                         const Tensor& weights, int64_t depth) {
  const Tensor both =
      op("MatMul", {gradient, weights}, {{"transpose_b", true}});
  return {op("Slice", {both, op.Integers({0, 0}), op.Integers({-1, depth})}),
          op("Slice", {both, op.Integers({0, depth}), op.Integers({-1, -1})})};
}

// Broadcasting must not hide a wrong shape.
absl::Status CheckAlike(const KernelContext& context, int first, int rank) {
  RETURN_IF_ERROR(CheckRank(context.input(first), rank, "each gate"));
  if (context.input(first).dtype() != DType::kFloat32 &&
      context.input(first).dtype() != DType::kFloat16)
    return UnsupportedDType(context.input(first).dtype());
  for (const Tensor& input : InputsOf(context, first))
    RETURN_IF_ERROR(CheckShape(input.shape(), context.input(first).shape(),
                               "each gate and gradient"));
  return absl::OkStatus();
}

absl::Status GruGradient(KernelContext& context) {
  enum { kX, kHPrev, kWRu, kWC, kR = 6, kU, kC, kDH };
  RETURN_IF_ERROR(CheckAlike(context, kR, 2));
  const std::vector<Tensor> in = InputsOf(context);
  RETURN_IF_ERROR(CheckRank(in[kX], 2, "x"));
  RETURN_IF_ERROR(CheckShape(in[kHPrev].shape(), in[kR].shape(), "h_prev"));
  Composition op(context);
  const Tensor kept = Times(op, in[kDH], in[kU]);
  const Tensor dc = op("TanhGrad", {in[kC], op("Sub", {in[kDH], kept})});
  const Tensor du =
      op("SigmoidGrad",
         {in[kU], Times(op, in[kDH], op("Sub", {in[kHPrev], in[kC]}))});
  const auto [dx, dreset] = ThroughWeights(op, dc, in[kWC], in[kX].dim(1));
  const Tensor dr = op("SigmoidGrad", {in[kR], Times(op, dreset, in[kHPrev])});
  const Tensor dgates = op("ConcatV2", {dr, du, Tensor::Scalar(1)});
  const auto [more_dx, dh] =
      ThroughWeights(op, dgates, in[kWRu], in[kX].dim(1));
  return op.Return({Plus(op, dx, more_dx),
                    op("AddN", {dh, Times(op, dreset, in[kR]), kept}), dc,
                    dgates});
}

// What the forward pass of one time step left, and the gradients of its
// outputs.
struct LstmStep {
  Tensor cs_prev, i, cs, f, o, ci, co, dcs, dh;
};

// Returns the gradients of the state before, of the gates, and of the three
// peephole weights.
std::vector<Tensor> LstmGradients(Composition& op, const LstmStep& step,
                                  absl::Span<const Tensor> peepholes,
                                  bool peeps, bool forget_comes_second) {
  const Tensor d_o = op("SigmoidGrad", {step.o, Times(op, step.dh, step.co)});
  Tensor dcs =
      Plus(op, op("TanhGrad", {step.co, Times(op, step.dh, step.o)}), step.dcs);
  if (peeps) dcs = Plus(op, dcs, Times(op, d_o, peepholes[2]));
  const Tensor dci = op("TanhGrad", {step.ci, Times(op, dcs, step.i)});
  const Tensor df = op("SigmoidGrad", {step.f, Times(op, dcs, step.cs_prev)});
  const Tensor di = op("SigmoidGrad", {step.i, Times(op, dcs, step.ci)});
  const Tensor dgates =
      op("ConcatV2", {di, forget_comes_second ? df : dci,
                      forget_comes_second ? dci : df, d_o, Tensor::Scalar(1)});
  const Tensor before = Times(op, dcs, step.f);
  if (!peeps) {
    const Tensor zeros = op("ZerosLike", {peepholes[0]});
    return {before, dgates, zeros, zeros, zeros};
  }
  return {op("AddN", {before, Times(op, di, peepholes[0]),
                      Times(op, df, peepholes[1])}),
          dgates, ColumnSums(op, Times(op, di, step.cs_prev)),
          ColumnSums(op, Times(op, df, step.cs_prev)),
          ColumnSums(op, Times(op, d_o, step.cs))};
}

absl::Status CellGradient(KernelContext& context, const Attrs& attrs) {
  RETURN_IF_ERROR(CheckAlike(context, 8, 2));
  const std::vector<Tensor> in = InputsOf(context);
  RETURN_IF_ERROR(CheckShape(in[1].shape(), in[8].shape(), "cs_prev"));
  Composition op(context);
  return op.Return(LstmGradients(
      op, {in[1], in[8], in[9], in[10], in[11], in[12], in[13], in[14], in[15]},
      {&in[4], 3}, attrs.Bool("use_peephole"), false));
}

template <bool kForgetComesSecond>
absl::Status BlockGradient(KernelContext& context, const Attrs& attrs) {
  enum {
    kSteps,
    kX,
    kCsPrev,
    kHPrev,
    kW,
    kWci,
    kWcf,
    kWco,
    kB,
    kI,
    kCs,
    kF,
    kO,
    kCi,
    kCo,
    kH,
    kDCs,
    kDH
  };
  RETURN_IF_ERROR(CheckAlike(context, kI, 3));
  const std::vector<Tensor> in = InputsOf(context);
  ASSIGN_OR_RETURN(const int64_t steps,
                   ScalarOf<int64_t>(in[kSteps], "seq_len_max"));
  RETURN_IF_ERROR(CheckShape(in[kX].shape(),
                             {in[kI].dim(0), in[kI].dim(1), kUnknownDim}, "x"));
  for (const int state : {kCsPrev, kHPrev})
    RETURN_IF_ERROR(CheckShape(in[state].shape(),
                               {in[kI].dim(1), in[kI].dim(2)}, "each state"));
  if (steps < 0 || steps > in[kX].dim(0))
    return InvalidArgument("seq_len_max must be from 0 to ", in[kX].dim(0));
  Composition op(context);
  // In the order of the outputs, which is that of the inputs.
  std::vector<Tensor> out(kI - kX);
  for (int input = kX; input < kI; ++input)
    out[input - kX] = op("ZerosLike", {in[input]});
  const auto of = [&](int input) -> Tensor& { return out[input - kX]; };
  std::vector<Tensor> dx(steps);
  for (int64_t t = steps - 1; t >= 0 && op.status().ok(); --t) {
    const auto at = [&](int input, int64_t back = 0) {
      const Shape shape = {in[input].dim(1), in[input].dim(2)};
      return in[input].View((t - back) * shape.num_elements(), shape);
    };
    const std::vector<Tensor> cell = LstmGradients(
        op,
        {t > 0 ? at(kCs, 1) : in[kCsPrev], at(kI), at(kCs), at(kF), at(kO),
         at(kCi), at(kCo), Plus(op, at(kDCs), of(kCsPrev)),
         Plus(op, at(kDH), of(kHPrev))},
        {&in[kWci], 3}, attrs.Bool("use_peephole"), kForgetComesSecond);
    of(kCsPrev) = cell[0];
    std::tie(dx[t], of(kHPrev)) =
        ThroughWeights(op, cell[1], in[kW], in[kX].dim(2));
    const Tensor read = op("ConcatV2", {at(kX), t > 0 ? at(kH, 1) : in[kHPrev],
                                        Tensor::Scalar(1)});
    of(kW) = Plus(op, of(kW),
                  op("MatMul", {read, cell[1]}, {{"transpose_a", true}}));
    of(kB) = Plus(op, of(kB), ColumnSums(op, cell[1]));
    for (int i = 0; i < 3; ++i)
      of(kWci + i) = Plus(op, of(kWci + i), cell[2 + i]);
  }
  if (steps > 0)
    of(kX) = op("Pad",
                {op("Pack", dx),
                 op.Reshape(op.Integers({0, in[kX].dim(0) - steps, 0, 0, 0, 0}),
                            {3, 2})});
  return op.Return(std::move(out));
}

const OpRegistration kOps = {
    PureOp("GRUBlockCellGrad",
           "(x: T, h_prev: T, w_ru: T, w_c: T, b_ru: T, b_c: T, r: T, u: T, c: "
           "T, d_h: T) -> (d_x: T, d_h_prev: T, d_c_bar: T, d_r_bar_u_bar: T)",
           "T: type", FromFunction<GruGradient>),
    PureOp("LSTMBlockCellGrad",
           "(x: T, cs_prev: T, h_prev: T, w: T, wci: T, wcf: T, wco: T, b: T, "
           "i: T, cs: T, f: T, o: T, ci: T, co: T, cs_grad: T, h_grad: T) -> "
           "(cs_prev_grad: T, dicfo: T, wci_grad: T, wcf_grad: T, wco_grad: T)",
           "use_peephole: bool; T: type", WithAttrs<CellGradient>),
    PureOp(
        "BlockLSTMGrad",
        "(seq_len_max: int64, x: T, cs_prev: T, h_prev: T, w: T, wci: T, wcf: "
        "T, wco: T, b: T, i: T, cs: T, f: T, o: T, ci: T, co: T, h: T, "
        "cs_grad: T, h_grad: T) -> (x_grad: T, cs_prev_grad: T, h_prev_grad: "
        "T, w_grad: T, wci_grad: T, wcf_grad: T, wco_grad: T, b_grad: T)",
        "use_peephole: bool; T: type", WithAttrs<BlockGradient<false>>),
    PureOp(
        "BlockLSTMGradV2",
        "(seq_len_max: int64, x: T, cs_prev: T, h_prev: T, w: T, wci: T, wcf: "
        "T, wco: T, b: T, i: T, cs: T, f: T, o: T, ci: T, co: T, h: T, "
        "cs_grad: T, h_grad: T) -> (x_grad: T, cs_prev_grad: T, h_prev_grad: "
        "T, w_grad: T, wci_grad: T, wcf_grad: T, wco_grad: T, b_grad: T)",
        "use_peephole: bool; T: type", WithAttrs<BlockGradient<true>>),
};

}  // namespace
}  // namespace stepscope
