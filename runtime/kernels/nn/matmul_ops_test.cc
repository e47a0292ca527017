#include "runtime/ops/op_testing.h"

namespace stepscope {
namespace {

template <typename T>
void ExpectMatMuls() {
  ExpectOutputs("MatMul", {}, {Iota<T>({2, 3}), Iota<T>({3, 2})},
                {Tensor::Of<T>({2, 2}, {10, 13, 28, 40})});
  ExpectOutputs("MatMul", {{"transpose_a", true}, {"transpose_b", true}},
                {Iota<T>({3, 2}), Iota<T>({2, 3})},
                {Tensor::Of<T>({2, 2}, {10, 28, 13, 40})});
  ExpectOutputs("BatchMatMulV2", {{"adj_y", true}},
                {Iota<T>({2, 1, 1, 2}), Iota<T>({3, 1, 2})},
                {Tensor::Of<T>({2, 3, 1, 1}, {1, 3, 5, 3, 13, 23})});
  ExpectOutputs("MatMul", {}, {Iota<T>({1, 0}), Iota<T>({0, 2})},
                {Tensor::Of<T>({1, 2}, {0, 0})});
}

TEST(MatMul, TransposesAndBroadcastsOnEveryPath) {
  ExpectMatMuls<float>();
  ExpectMatMuls<double>();
  ExpectMatMuls<Float16>();
  ExpectMatMuls<int32_t>();
}

TEST(MatMul, OnlyTheBatchedOpsConjugate) {
  const Tensor i = Tensor::Of<Complex64>({1, 1}, {{0, 1}});
  ExpectOutputs("MatMul", {{"transpose_a", true}}, {i, i},
                {Tensor::Of<Complex64>({1, 1}, {{-1, 0}})});
  ExpectOutputs("BatchMatMul", {{"adj_x", true}}, {i, i},
                {Tensor::Of<Complex64>({1, 1}, {{1, 0}})});
}

TEST(MatMul, SaysWhatDoesNotFit) {
  ExpectInvalid("MatMul", {}, {Iota({2, 3}), Iota({4, 2})},
                "the first matrix has 3 columns but the second has 4 rows");
  ExpectInvalid("MatMul", {}, {Iota({1, 2, 3}), Iota({3, 2})},
                "both inputs must be matrices");
  ExpectInvalid("BatchMatMul", {}, {Iota({1, 2, 2}), Iota({3, 2, 2})},
                "must be equal");
}

}  // namespace
}  // namespace stepscope
