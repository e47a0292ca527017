// Scan kernels run under ASan, are compared with the simple kernels, and are
// compiled by NVRTC.

#include "runtime/devices/gpu/codegen/kernel_testing.h"
#include "runtime/devices/gpu/codegen/scan_shape.h"
#include "runtime/devices/gpu/commands/program_runner.h"
#include "runtime/devices/gpu/program/builder.h"

namespace stepscope {
namespace {

using enum ScalarOp;
using Values = std::vector<ValueId>;

constexpr DType kFloat = DType::kFloat32;
constexpr int64_t kSteps = 3;

ValueId MatMul(ProgramBuilder& b, ValueId x, ValueId weights) {
  return b.Add(gpu_op::MatMul{}, {x, weights}, b.dtype(x),
               {b.shape(x)[0], b.shape(weights)[1]});
}

// The body gets its parameters, and returns its outputs.
using Body = std::function<Values(ProgramBuilder&, const Values&)>;

Values AddScan(ProgramBuilder& b, const Values& carried,
               const Values& sequences, const Values& invariants,
               const Body& body) {
  Values operands = carried;
  operands.insert(operands.end(), sequences.begin(), sequences.end());
  operands.insert(operands.end(), invariants.begin(), invariants.end());
  ProgramBuilder inner;
  Values parameters;
  for (size_t i = 0; i < operands.size(); ++i) {
    Shape shape = b.shape(operands[i]);
    if (i >= carried.size() && i < carried.size() + sequences.size())
      shape.Erase(0);
    parameters.push_back(inner.Parameter(b.dtype(operands[i]), shape));
  }
  std::vector<ProgramOutput> outputs;
  std::vector<ProgramBuilder::ResultType> types;
  for (const ValueId id : body(inner, parameters)) {
    types.push_back({inner.dtype(id), inner.shape(id)});
    if (outputs.size() >= carried.size()) types.back().shape.Insert(0, kSteps);
    outputs.push_back({id});
  }
  return b.AddWithResults(gpu_op::Scan{std::make_shared<GpuProgram>(
                                           std::move(inner).Finish(outputs)),
                                       kSteps, static_cast<int>(carried.size()),
                                       static_cast<int>(sequences.size())},
                          operands, types);
}

// Its parameters are h, c, the inputs' share of the gates, and the weights.
Values AddLstm(ProgramBuilder& outer, int64_t examples, int64_t units) {
  const Values state = {outer.Parameter(kFloat, {examples, units}),
                        outer.Parameter(kFloat, {examples, units})};
  const ValueId given = outer.Parameter(kFloat, {kSteps, examples, 4 * units});
  return AddScan(
      outer, state, {given}, {outer.Parameter(kFloat, {units, 4 * units})},
      [&](ProgramBuilder& b, const Values& in) -> Values {
        const ValueId gates = b.Map(kAdd, {in[2], MatMul(b, in[0], in[3])});
        const auto gate = [&](ScalarOp op, int index) {
          return b.Map(op, {b.Slice(gates, 1, index * units, units)});
        };
        const ValueId c =
            b.Map(kAdd, {b.Map(kMul, {gate(kSigmoid, 1), in[1]}),
                         b.Map(kMul, {gate(kSigmoid, 0), gate(kTanh, 2)})});
        const ValueId h = b.Map(kMul, {gate(kSigmoid, 3), b.Map(kTanh, {c})});
        return {h, c, h};
      });
}

Values AddRnn(ProgramBuilder& outer, int64_t examples, int64_t depth,
              int64_t columns) {
  const ValueId state = outer.Parameter(kFloat, {examples, depth});
  return AddScan(outer, {state}, {},
                 {outer.Parameter(kFloat, {depth, columns})},
                 [](ProgramBuilder& b, const Values& in) -> Values {
                   return {b.Map(kNeg, {in[0]}), MatMul(b, in[0], in[1])};
                 });
}

class ScanKernelTest : public testing::Test {
 protected:
  void Keep(const Values& results) {
    for (const ValueId id : results) outputs_.push_back({id});
  }

  // Expects one kernel for each Scan and nothing else, and returns the outputs.
  std::vector<Tensor> ExpectAgreement(
      double tolerance,
      absl::FunctionRef<void(std::vector<Tensor>&)> edit = [](auto&) {}) {
    const GpuProgram program = std::move(b_).Finish(outputs_);
    std::vector<Tensor> inputs = SeededParameters(program);
    edit(inputs);
    ProgramRunner runner({.compiler = SimulatedMachine::Compiler::kSanitized});
    const std::vector<Tensor> expected = runner.RunSimply(program, inputs);
    EXPECT_TRUE(AreClose(runner.RunFast(program, inputs), expected, tolerance));
    EXPECT_EQ(runner.report().launches,
              std::ranges::count_if(program.values, [](const GpuValue& value) {
                return value.Is<gpu_op::Scan>();
              }));
    ExpectNvrtcCompiles(KernelsOf(program));
    return expected;
  }

  bool Fits(const Values& results) const {
    return CanGenerateScan(b_.program(), b_.program()[results[0]].operands[0]);
  }

  ProgramBuilder b_;
  std::vector<ProgramOutput> outputs_;
};

TEST_F(ScanKernelTest, LstmsWhoseWeightsFitInRegistersOrDoNot) {
  Keep(AddLstm(b_, 3, 5));
  Keep(AddLstm(b_, 1, 50));
  Keep(AddLstm(b_, 2, 128));
  ExpectAgreement(1e-4);
}

TEST_F(ScanKernelTest, MatMulsOfSizesThatNoTileDivides) {
  for (const auto [depth, columns] :
       {std::pair{1, 1}, {131, 3}, {3, 1027}, {203, 301}})
    Keep(AddRnn(b_, 2, depth, columns));
  ExpectAgreement(1e-4);
}

TEST_F(ScanKernelTest, NonFiniteNumbersStayInTheirExamplesAndColumns) {
  Keep(AddRnn(b_, 2, 5, 3));
  const Tensor products = ExpectAgreement(1e-5, [](std::vector<Tensor>& in) {
    in[0].mutable_data<float>()[5] = NAN;
    // The rows that pad the tiles come after this one.
    in[1].mutable_data<float>()[4 * 3 + 2] = INFINITY;
  })[1];
  EXPECT_TRUE(std::isfinite(products.data<float>()[1]));
  EXPECT_TRUE(std::isinf(products.data<float>()[2]));
  EXPECT_TRUE(std::isnan(products.data<float>()[3]));
}

TEST_F(ScanKernelTest, ChainedMatMulsOfAConcatenationWithAMaskAndViews) {
  const ValueId x = b_.Parameter(kFloat, {2, kSteps, 3});
  const ValueId backwards = b_.View(x, {kSteps, 2, 3}, {-3, 3 * kSteps, 1},
                                    /*offset=*/3 * (kSteps - 1));
  const ValueId mask = b_.Parameter(DType::kBool, {kSteps, 2, 1});
  const ValueId weights = b_.Transpose(b_.Parameter(kFloat, {7, 10}), {1, 0});
  Keep(AddScan(b_, {b_.Literal(0.5, kFloat, {2, 7})}, {backwards, mask},
               {weights}, [](ProgramBuilder& b, const Values& in) -> Values {
                 const auto layer = [&](ScalarOp op, ValueId h) {
                   return b.Map(op,
                                {MatMul(b, b.Concat({in[1], h}, 1), in[3])});
                 };
                 const ValueId reset = layer(kSigmoid, in[0]);
                 const ValueId h = layer(kTanh, b.Map(kMul, {reset, in[0]}));
                 return {b.Map(kSelect, {b.Convert(in[2], kFloat), h, in[0]}),
                         b.Slice(reset, 1, 2, 4)};
               }));
  ExpectAgreement(1e-5);
}

TEST_F(ScanKernelTest, WideStatesThatSwapAndReadOtherColumns) {
  const Values state = {b_.Parameter(kFloat, {2, 700}),
                        b_.Parameter(kFloat, {2, 700})};
  Keep(AddScan(b_, state, {b_.Parameter(kFloat, {kSteps, 2, 700})}, {},
               [](ProgramBuilder& b, const Values& in) -> Values {
                 const ValueId flipped =
                     b.View(in[0], {2, 700}, {700, -1}, 699);
                 return {in[1], b.Map(kAdd, {flipped, in[2]})};
               }));
  ExpectAgreement(0);
}

TEST_F(ScanKernelTest, NarrowFloats) {
  for (const DType dtype : {DType::kFloat16, DType::kBFloat16}) {
    const ValueId state = b_.Parameter(dtype, {2, 4});
    Keep(AddScan(b_, {state}, {}, {b_.Parameter(dtype, {4, 4})},
                 [](ProgramBuilder& b, const Values& in) -> Values {
                   return {MatMul(b, in[0], in[1])};
                 }));
  }
  ExpectAgreement(1e-5);
}

TEST_F(ScanKernelTest, NoKernelIsForMixedExamplesOrManyWeights) {
  const auto fits = [&](const Body& body) {
    return Fits(AddScan(b_, {b_.Parameter(kFloat, {4, 4})}, {}, {}, body));
  };
  EXPECT_TRUE(fits([](auto& b, auto& in) { return Values{b.Map(kNeg, in)}; }));
  EXPECT_FALSE(fits(
      [](auto& b, auto& in) { return Values{b.Transpose(in[0], {1, 0})}; }));
  EXPECT_FALSE(
      fits([](auto& b, auto& in) { return Values{MatMul(b, in[0], in[0])}; }));
  EXPECT_FALSE(fits([](auto& b, auto& in) {
    return Values{b.Broadcast(b.Slice(in[0], 0, 1, 1), {4, 4})};
  }));
  EXPECT_TRUE(Fits(AddLstm(b_, 32, 181)));
  EXPECT_FALSE(Fits(AddLstm(b_, 32, 182)));
}

}  // namespace
}  // namespace stepscope
