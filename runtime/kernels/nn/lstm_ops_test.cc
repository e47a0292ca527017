#include <cmath>

#include "runtime/ops/op_testing.h"

namespace stepscope {
namespace {

Tensor One(float value) { return Tensor::Of<float>({1, 1}, {value}); }

float Sigmoid(float x) { return 1 / (1 + std::exp(-x)); }

// One cell, whose gates i, ci, f and o get 1, 2, 3 and 4 before any extras.
std::vector<Tensor> CellInputs() {
  return {One(1),
          One(2),
          One(-1),
          Iota({2, 4}),
          Tensor::Vector<float>({0.25}),
          Tensor::Vector<float>({-1}),
          Tensor::Vector<float>({-2}),
          Tensor::Vector<float>({5, 6, 7, 8})};
}

std::vector<Tensor> CellOutputs(float i, float state, float f, float o) {
  return {One(i),
          One(state),
          One(f),
          One(o),
          One(std::tanh(2.F)),
          One(std::tanh(state)),
          One(o * std::tanh(state))};
}

TEST(LstmBlockCell, OrdersItsGatesAndBiasesTheForgetGate) {
  const float state = Sigmoid(1) * std::tanh(2.F) + Sigmoid(4) * 2;
  ExpectOutputs("LSTMBlockCell", {}, CellInputs(),
                CellOutputs(Sigmoid(1), state, Sigmoid(4), Sigmoid(4)));
}

TEST(LstmBlockCell, TheOutputGatePeepsAtTheClippedState) {
  ExpectOutputs("LSTMBlockCell", {{"use_peephole", true}, {"cell_clip", 0.5F}},
                CellInputs(),
                CellOutputs(Sigmoid(1.5), 0.5, Sigmoid(2), Sigmoid(3)));
}

TEST(LstmBlockCell, SaysWhatDoesNotFit) {
  std::vector<Tensor> inputs = CellInputs();
  inputs[4] = Iota({0});
  ExpectInvalid("LSTMBlockCell", {{"use_peephole", true}}, inputs,
                "a peephole must have the shape [1], not [0]");
  inputs[3] = Iota({3, 4});
  ExpectInvalid("LSTMBlockCell", {}, inputs,
                "w must have the shape [2,4], not [3,4]");
}

}  // namespace
}  // namespace stepscope
