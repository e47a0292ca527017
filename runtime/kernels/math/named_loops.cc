#include "runtime/kernels/math/named_loops.h"

#include <array>
#include <utility>

#include "runtime/kernels/math/float_loops.h"

namespace stepscope {
namespace {

constexpr auto kUnary =
    std::to_array<std::pair<std::string_view, UnaryLoop FloatUnaryLoops::*>>({
        {"Abs", &FloatUnaryLoops::abs},
        {"Ceil", &FloatUnaryLoops::ceil},
        {"Cos", &FloatUnaryLoops::cos},
        {"Elu", &FloatUnaryLoops::elu},
        {"Erf", &FloatUnaryLoops::erf},
        {"Erfc", &FloatUnaryLoops::erfc},
        {"Exp", &FloatUnaryLoops::exp},
        {"Expm1", &FloatUnaryLoops::expm1},
        {"Floor", &FloatUnaryLoops::floor},
        {"Log", &FloatUnaryLoops::log},
        {"Log1p", &FloatUnaryLoops::log1p},
        {"Neg", &FloatUnaryLoops::neg},
        {"Reciprocal", &FloatUnaryLoops::reciprocal},
        {"Relu", &FloatUnaryLoops::relu},
        {"Relu6", &FloatUnaryLoops::relu6},
        {"Round", &FloatUnaryLoops::round},
        {"Rsqrt", &FloatUnaryLoops::rsqrt},
        {"Selu", &FloatUnaryLoops::selu},
        {"Sigmoid", &FloatUnaryLoops::sigmoid},
        {"Sign", &FloatUnaryLoops::sign},
        {"Sin", &FloatUnaryLoops::sin},
        {"Softplus", &FloatUnaryLoops::softplus},
        {"Softsign", &FloatUnaryLoops::softsign},
        {"Sqrt", &FloatUnaryLoops::sqrt},
        {"Square", &FloatUnaryLoops::square},
        {"Tanh", &FloatUnaryLoops::tanh},
    });

constexpr auto kBinary =
    std::to_array<std::pair<std::string_view, BinaryLoops FloatBinaryLoops::*>>(
        {
            {"Add", &FloatBinaryLoops::add},
            {"AddV2", &FloatBinaryLoops::add},
            {"Div", &FloatBinaryLoops::div},
            {"DivNoNan", &FloatBinaryLoops::div_no_nan},
            {"Maximum", &FloatBinaryLoops::maximum},
            {"Minimum", &FloatBinaryLoops::minimum},
            {"Mul", &FloatBinaryLoops::mul},
            {"Pow", &FloatBinaryLoops::pow},
            {"RealDiv", &FloatBinaryLoops::div},
            {"SquaredDifference", &FloatBinaryLoops::squared_difference},
            {"Sub", &FloatBinaryLoops::sub},
        });

}  // namespace

NamedLoop FindLoop(std::string_view op) {
  for (const auto& [name, loop] : kUnary) {
    if (name == op) return {.unary = BestFloatUnaryLoops().*loop};
  }
  for (const auto& [name, loops] : kBinary) {
    if (name == op) return {.binary = BestFloatBinaryLoops().*loops};
  }
  return {};
}

}  // namespace stepscope
