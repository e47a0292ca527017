#include <bit>
#include <cmath>
#include <complex>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include "runtime/kernels/math/test_tensors.h"
#include "runtime/ops/op_testing.h"

namespace stepscope {
namespace {

constexpr int32_t kIntMin = std::numeric_limits<int32_t>::min();
constexpr int32_t kIntMax = std::numeric_limits<int32_t>::max();

Tensor Bools(const std::vector<bool>& values) { return Tensor::Vector(values); }
Tensor Strings(const std::vector<std::string>& values) {
  return Tensor::Vector(values);
}
Tensor Complex(double real, double imag) {
  return Tensor::Scalar(Complex128(real, imag));
}

TEST(BinaryOpsTest, EveryFloatTypeGivesTheSameAnswers) {
  const std::vector<std::pair<std::string, std::vector<float>>> answers = {
      {"Add", {9, -3, 0}},
      {"AddV2", {9, -3, 0}},
      {"Sub", {5, -7, 8}},
      {"Mul", {14, -10, -16}},
      {"MulNoNan", {14, -10, -16}},
      {"Div", {3.5, -2.5, -1}},
      {"RealDiv", {3.5, -2.5, -1}},
      {"DivNoNan", {3.5, -2.5, -1}},
      {"FloorDiv", {3, -3, -1}},
      {"TruncateDiv", {3, -2, -1}},
      {"FloorMod", {1, 1, 0}},
      {"Mod", {1, -1, 0}},
      {"Maximum", {7, 2, 4}},
      {"Minimum", {2, -5, -4}},
      {"Pow", {49, 25, 1.F / 256}},
      {"SquaredDifference", {25, 49, 64}},
      {"Atan2", {1.29249667F, -1.19028995F, 2.35619449F}},
  };
  for (const DType dtype :
       {DType::kFloat32, DType::kFloat64, DType::kFloat16, DType::kBFloat16}) {
    for (const auto& [op, want] : answers)
      ExpectOutputs(
          op, {},
          {As(dtype, Floats({7, -5, 4})), As(dtype, Floats({2, 2, -4}))},
          {As(dtype, Floats(want))});
  }
}

TEST(BinaryOpsTest, IntegersWrapAround) {
  ExpectOutputs("AddV2", {}, {Int32s({kIntMax}), Int32s({1})},
                {Int32s({kIntMin})});
  ExpectOutputs(
      "Mul", {},
      {Tensor::Scalar<uint16_t>(65535), Tensor::Scalar<uint16_t>(65535)},
      {Tensor::Scalar<uint16_t>(1)});
  ExpectOutputs("Pow", {},
                {Int32s({3, -2, 0, 2, -1}), Int32s({4, 3, 0, 32, kIntMax})},
                {Int32s({81, -8, 1, 0, -1})});
  ExpectOutputs("Neg", {}, {Int32s({kIntMin, 2})}, {Int32s({kIntMin, -2})});
  ExpectOutputs("Abs", {}, {Int32s({kIntMin, -2})}, {Int32s({kIntMin, 2})});
  ExpectInvalid("Pow", {}, {Int32s({2}), Int32s({-1})}, "negative power");
}

TEST(BinaryOpsTest, IntegerDivision) {
  const std::vector<Tensor> inputs = {Int32s({7, -7, 7, -7, -6, kIntMin}),
                                      Int32s({2, 2, -2, -2, 2, -1})};
  ExpectOutputs("Div", {}, inputs, {Int32s({3, -3, -3, 3, -3, kIntMin})});
  ExpectOutputs("TruncateDiv", {}, inputs,
                {Int32s({3, -3, -3, 3, -3, kIntMin})});
  ExpectOutputs("FloorDiv", {}, inputs, {Int32s({3, -4, -4, 3, -3, kIntMin})});
  ExpectOutputs("Mod", {}, inputs, {Int32s({1, -1, 1, -1, 0, 0})});
  ExpectOutputs("FloorMod", {}, inputs, {Int32s({1, 1, -1, -1, 0, 0})});
  ExpectOutputs("Div", {},
                {Tensor::Scalar<uint8_t>(7), Tensor::Scalar<uint8_t>(255)},
                {Tensor::Scalar<uint8_t>(0)});
  for (const char* op : {"Div", "TruncateDiv", "FloorDiv", "Mod", "FloorMod"}) {
    ExpectInvalid(op, {}, {Int32s({1}), Int32s({1, 0})}, "division by zero");
    ExpectOutputs(op, {}, {Int32s({}), Int32s({0})}, {Int32s({})});
  }
}

TEST(BinaryOpsTest, NanAndInfinity) {
  for (const DType dtype : {DType::kFloat32, DType::kFloat64}) {
    const std::vector<Tensor> inputs = {As(dtype, Floats({kNan, 1, -1, 1})),
                                        As(dtype, Floats({0, kNan, kInf, 0}))};
    ExpectOutputs("Maximum", {}, inputs,
                  {As(dtype, Floats({kNan, kNan, kInf, 1}))});
    ExpectOutputs("Minimum", {}, inputs,
                  {As(dtype, Floats({kNan, kNan, -1, 0}))});
    ExpectOutputs("DivNoNan", {}, inputs, {As(dtype, Floats({0, kNan, 0, 0}))});
    ExpectOutputs("MulNoNan", {}, inputs,
                  {As(dtype, Floats({0, kNan, -kInf, 0}))});
    ExpectOutputs("FloorMod", {}, inputs,
                  {As(dtype, Floats({kNan, kNan, kInf, kNan}))});
  }
}

TEST(BinaryOpsTest, ComplexNumbersAndStrings) {
  ExpectOutputs("Mul", {}, {Complex(1, 2), Complex(3, 4)}, {Complex(-5, 10)});
  ExpectOutputs("RealDiv", {}, {Complex(-5, 10), Complex(3, 4)},
                {Complex(1, 2)});
  ExpectOutputs("SquaredDifference", {}, {Complex(2, 3), Complex(1, 1)},
                {Complex(5, 0)});
  ExpectOutputs("Pow", {}, {Complex(0, 0), Complex(0, 0)}, {Complex(1, 0)});
  ExpectOutputs("Add", {},
                {Strings({"a", "b"}).Reshaped({2, 1}), Strings({"x", "y"})},
                {Strings({"ax", "ay", "bx", "by"}).Reshaped({2, 2})});
  ExpectOutputs("Add", {}, {Strings({"a"}), Strings({"x", "y"})},
                {Strings({"ax", "ay"})});
}

TEST(BiasAddTest, AddsToEachChannel) {
  const Tensor bias = Floats({10, 20});
  ExpectOutputs("BiasAdd", {}, {Iota({1, 2, 2}), bias},
                {Tensor::Of<float>({1, 2, 2}, {10, 21, 12, 23})});
  ExpectOutputs("BiasAdd", {{"data_format", "NCHW"}},
                {Iota({1, 2, 1, 2}), bias},
                {Tensor::Of<float>({1, 2, 1, 2}, {10, 11, 22, 23})});
  ExpectOutputs("BiasAdd", {}, {Iota({0, 2}), bias}, {Iota({0, 2})});
  ExpectInvalid("BiasAdd", {}, {Iota({2, 1}), bias}, "the bias has 2");
  ExpectInvalid("BiasAdd", {}, {Iota({2}), bias}, "at least 2 dimensions");
  ExpectInvalid("BiasAdd", {}, {Iota({2, 2}), Iota({})}, "must be a vector");
}

TEST(AddNTest, AddsAnyNumberOfInputs) {
  const Tensor x = Iota({70001});
  ExpectOutputs("AddN", {}, {x}, {x});
  ExpectOutputs("AddN", {}, {x, x, x},
                RunOp("Mul", {}, {x, Tensor::Scalar(3.F)}).value());
  const Tensor one = Tensor::Scalar<Float16>(1);
  ExpectOutputs("AddN", {}, {one, one, one, one, one},
                {Tensor::Scalar<Float16>(5)});
  ExpectInvalid("AddN", {}, {Iota({2}), Iota({2}), Iota({1})},
                "input 2 is [1]");
}

// float_loops_test.cc checks the float32 loops against libm.
TEST(UnaryOpsTest, OtherTypesAgreeWithFloat32) {
  const Tensor x =
      Floats({-kInf, -20, -2.5, -1, -0.25, 0, 0.5, 1.5, 7, kInf, kNan});
  const Tensor positive = Floats({0.25, 1, 3});
  for (const char* op :
       {"Neg",       "Abs",        "Sign", "Square",   "Sqrt",
        "Rsqrt",     "Reciprocal", "Inv",  "Floor",    "Ceil",
        "Round",     "Rint",       "Exp",  "Expm1",    "Log",
        "Log1p",     "Sin",        "Cos",  "Tan",      "Tanh",
        "Sigmoid",   "Erf",        "Erfc", "Relu",     "Relu6",
        "LeakyRelu", "Elu",        "Selu", "Softplus", "Softsign"}) {
    const Tensor want = RunOp(op, {}, {x}).value()[0];
    for (const DType dtype :
         {DType::kFloat64, DType::kFloat16, DType::kBFloat16})
      ExpectOutputs(op, {}, {As(dtype, x)}, {As(dtype, want)});
    ExpectOutputs(op, {}, {Iota({3, 0})}, {Iota({3, 0})});
  }
  for (const char* op :
       {"Neg", "Sign", "Square", "Sqrt", "Rsqrt", "Reciprocal", "Exp", "Expm1",
        "Log", "Log1p", "Sin", "Cos", "Tan", "Tanh", "Sigmoid"}) {
    ExpectOutputs(
        op, {}, {As(DType::kComplex64, positive)},
        {As(DType::kComplex64, RunOp(op, {}, {positive}).value()[0])});
  }
}

TEST(UnaryOpsTest, DoublesAreRoundedAsByTheCLibrary) {
  std::vector<double> values;
  for (const double size :
       {0., 5e-324, 0.49999999999999994, 0.5, 0.7, 1., 1.5, 2.5, 0x1p51 + 0.5,
        0x1p52 - 0.5, 0x1p52 + 1, 0x1p53 + 2, 1e308, double{kInf}})
    values.insert(values.end(), {size, -size});
  const std::map<std::string, double (*)(double)> functions = {
      {"Floor", std::floor}, {"Ceil", std::ceil}, {"Round", std::rint}};
  for (const auto& [op, exact] : functions) {
    const Tensor got = RunOp(op, {}, {Tensor::Vector(values)}).value()[0];
    for (size_t i = 0; i < values.size(); ++i) {
      EXPECT_EQ(std::bit_cast<uint64_t>(got.data<double>()[i]),
                std::bit_cast<uint64_t>(exact(values[i])))
          << op << " of " << values[i];
    }
  }
}

TEST(UnaryOpsTest, ParticularValues) {
  const Tensor x = Floats({-2, 0, kInf, kNan});
  ExpectOutputs("IsNan", {}, {x}, {Bools({false, false, false, true})});
  ExpectOutputs("IsInf", {}, {x}, {Bools({false, false, true, false})});
  ExpectOutputs("IsFinite", {}, {As(DType::kFloat16, x)},
                {Bools({true, true, false, false})});
  ExpectOutputs("LeakyRelu", {}, {x}, {Floats({-0.4, 0, kInf, kNan})});
  ExpectOutputs("LeakyRelu", {{"alpha", 3.F}}, {Floats({-2, 2})},
                {Floats({-6, 2})});
  ExpectOutputs("Relu6", {}, {Int32s({-1, 3, 9})}, {Int32s({0, 3, 6})});
  ExpectOutputs("Sign", {}, {Int32s({-5, 0, 9})}, {Int32s({-1, 0, 1})});
  ExpectOutputs("Sign", {}, {Complex(3, -4)}, {Complex(0.6, -0.8)});
  ExpectOutputs("Expm1", {}, {Complex(0.1, 2)},
                {Tensor::Scalar(std::exp(Complex128(0.1, 2)) - 1.0)});
  ExpectOutputs("Log1p", {}, {Complex(0.1, 0.2)},
                {Tensor::Scalar(std::log(Complex128(1.1, 0.2)))});
  ExpectOutputs("Abs", {}, {RunOp("Neg", {}, {Iota({200003})}).value()[0]},
                {Iota({200003})}, 0);
  ExpectInvalid("Exp", {}, {Int32s({1})}, "not supported");
}

TEST(CastTest, ConvertsBetweenAllPlainTypes) {
  std::vector<Tensor> tensors;
  const auto add = [&]<typename... Ts>(Types<Ts...> /*types*/) {
    (tensors.push_back(
         Tensor::Vector<Ts>({static_cast<Ts>(1), static_cast<Ts>(0)})),
     ...);
  };
  add(kPlainTypes);
  for (const Tensor& from : tensors) {
    for (const Tensor& to : tensors)
      ExpectOutputs("Cast", {{"DstT", to.dtype()}}, {from}, {to});
  }
  const Tensor long_run = Iota<int8_t>({100003});
  EXPECT_TRUE(
      AreIdentical(As(DType::kInt8, As(DType::kFloat16, long_run)), long_run));
}

TEST(CastTest, ValuesThatDoNotFit) {
  const Tensor x = Floats({kNan, kInf, -3e9, 300.7, -1.5});
  EXPECT_TRUE(TensorsNear(As(DType::kInt32, x),
                          Int32s({kIntMin, kIntMin, kIntMin, 300, -1})));
  EXPECT_TRUE(TensorsNear(As(DType::kUint8, x),
                          Tensor::Vector<uint8_t>({0, 0, 0, 44, 255})));
  EXPECT_TRUE(TensorsNear(As(DType::kBool, Floats({kNan, 0.5, -0.F})),
                          Bools({true, true, false})));
  EXPECT_TRUE(TensorsNear(As(DType::kUint64, Tensor::Scalar(0x1p63)),
                          Tensor::Scalar(uint64_t{1} << 63)));
  EXPECT_TRUE(
      TensorsNear(As(DType::kFloat64, Complex(2, 3)), Tensor::Scalar(2.0)));
  EXPECT_TRUE(absl::IsUnimplemented(
      RunOp("Cast", {{"DstT", DType::kString}}, {x}).status()));
}

TEST(CastTest, TruncateDropsBitsInsteadOfRounding) {
  const Tensor x = Floats({1.999, -1.999, kNan});
  ExpectOutputs("Cast", {{"DstT", DType::kBFloat16}, {"Truncate", true}}, {x},
                {As(DType::kBFloat16, Floats({1.9921875, -1.9921875, kNan}))},
                0);
  ExpectOutputs("Cast", {{"DstT", DType::kFloat32}, {"Truncate", true}},
                {Tensor::Scalar(2 - 1e-12)}, {Tensor::Scalar(2 - 0x1p-23F)}, 0);
  // TensorFlow rounds between these two types whatever the attribute says.
  ExpectOutputs("Cast", {{"DstT", DType::kBFloat16}, {"Truncate", true}},
                {Tensor::Vector<double>({1.999})},
                {As(DType::kBFloat16, Floats({2}))}, 0);
}

TEST(CompareTest, OrdersAndEquates) {
  const std::vector<Tensor> inputs = {Floats({1, 2, 3, kNan}), Floats({2})};
  ExpectOutputs("Less", {}, inputs, {Bools({true, false, false, false})});
  ExpectOutputs("LessEqual", {}, inputs, {Bools({true, true, false, false})});
  ExpectOutputs("Greater", {}, inputs, {Bools({false, false, true, false})});
  ExpectOutputs("GreaterEqual", {}, inputs,
                {Bools({false, true, true, false})});
  ExpectOutputs("Equal", {}, inputs, {Bools({false, true, false, false})});
  ExpectOutputs("NotEqual", {}, inputs, {Bools({true, false, true, true})});
  ExpectOutputs("Equal", {}, {Strings({"a", "b"}), Strings({"b"})},
                {Bools({false, true})});
  std::vector<bool> row_below_column(36);
  row_below_column[1] = row_below_column[2] = row_below_column[5] = true;
  ExpectOutputs("Less", {}, {Iota<int64_t>({12, 1}), Iota<int64_t>({3})},
                {Tensor::Of({12, 3}, row_below_column)});
}

TEST(CompareTest, IncompatibleShapesMayBeAnAnswer) {
  const Attrs lenient = {{"incompatible_shape_error", false}};
  ExpectOutputs("Equal", lenient, {Iota({2}), Iota({3})},
                {Tensor::Scalar(false)});
  ExpectOutputs("NotEqual", lenient, {Iota({2}), Iota({3})},
                {Tensor::Scalar(true)});
  ExpectOutputs("Equal", lenient, {Iota({2}), Iota({1})},
                {Bools({true, false})});
  ExpectInvalid("Equal", {}, {Iota({2}), Iota({3})}, "cannot be broadcast");
}

TEST(CompareTest, Logic) {
  const Tensor x = Bools({false, false, true, true});
  const Tensor y = Bools({false, true, false, true});
  ExpectOutputs("LogicalAnd", {}, {x, y}, {Bools({false, false, false, true})});
  ExpectOutputs("LogicalOr", {}, {x, y}, {Bools({false, true, true, true})});
  ExpectOutputs("LogicalNot", {}, {x}, {Bools({true, true, false, false})});
}

TEST(SelectTest, ChoosesElementsRowsOrTensors) {
  const Tensor t = Strings({"a", "b", "c", "d"}).Reshaped({2, 2});
  const Tensor e = Strings({"w", "x", "y", "z"}).Reshaped({2, 2});
  ExpectOutputs("Select", {}, {Tensor::Scalar(false), t, e}, {e});
  ExpectOutputs("Select", {}, {Bools({true, false}), t, e},
                {Strings({"a", "b", "y", "z"}).Reshaped({2, 2})});
  ExpectOutputs("SelectV2", {}, {Bools({true, false}), t, e},
                {Strings({"a", "x", "c", "z"}).Reshaped({2, 2})});
  ExpectOutputs("Select", {},
                {Bools({false, true}), Floats({1, 2}), Floats({3, 4})},
                {Floats({3, 2})});
  ExpectOutputs("Select", {}, {Bools({}), Iota({0, 2}), Iota({0, 2})},
                {Iota({0, 2})});
  ExpectInvalid("Select", {}, {Bools({true}), t, e}, "the condition [1]");
  ExpectInvalid("Select", {}, {Bools({true}), Iota({}), Iota({})},
                "the condition [1]");
  ExpectInvalid("Select", {}, {Tensor::Scalar(true), Iota({2}), Iota({1})},
                "must be equal");
}

TEST(ComplexTest, JoinsAndSplitsParts) {
  const Tensor z = Tensor::Vector<Complex64>({{3, 4}, {-4e30F, 4}});
  ExpectOutputs("Complex", {}, {Floats({3, -4e30F}), Tensor::Scalar(4.F)}, {z});
  ExpectOutputs("Real", {}, {z}, {Floats({3, -4e30F})});
  ExpectOutputs("Imag", {}, {z}, {Floats({4, 4})});
  ExpectOutputs("ComplexAbs", {}, {z}, {Floats({5, 4e30F})});
  ExpectOutputs("Angle", {}, {z}, {Floats({0.92729522F, 3.14159265F})});
  ExpectInvalid("Real", {{"Tout", DType::kFloat64}}, {z},
                "not float64 and complex64");
}

TEST(ClipByValueTest, KeepsValuesBetweenTheBounds) {
  const Tensor two = Tensor::Scalar(2.F);
  ExpectOutputs("ClipByValue", {},
                {Floats({kNan, -9, 1, 9}), Floats({0, -1, 0, 0}), two},
                {Floats({kNan, -1, 1, 2})});
  ExpectOutputs("ClipByValue", {}, {Floats({1, 5}), Tensor::Scalar(kNan), two},
                {Floats({1, 2})});
  ExpectOutputs("ClipByValue", {},
                {Int32s({1, 5}), Tensor::Scalar(3), Tensor::Scalar(2)},
                {Int32s({3, 3})});
  ExpectOutputs("ClipByValue", {},
                {Complex(1, 5), Complex(2, 0), Complex(3, 3)}, {Complex(2, 3)});
  ExpectInvalid("ClipByValue", {}, {Iota({2}), Iota({1}), two},
                "must be a scalar or");
}

}  // namespace
}  // namespace stepscope
