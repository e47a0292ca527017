#include "runtime/ops/op_testing.h"

namespace stepscope {
namespace {

template <typename T>
void ExpectPaddingIsIgnored() {
  const Tensor row = Tensor::Of<T>({1, 1, 3, 1}, {-1, -3, -8});
  const Attrs attrs = {{"ksize", Ints{1, 1, 2, 1}},
                       {"strides", Ints{1, 1, 2, 1}},
                       {"padding", "SAME"}};
  ExpectOutputs("MaxPool", attrs, {row},
                {Tensor::Of<T>({1, 1, 2, 1}, {-1, -8})});
  ExpectOutputs("AvgPool", attrs, {row},
                {Tensor::Of<T>({1, 1, 2, 1}, {-2, -8})});
  ExpectOutputs("MaxPool",
                {{"ksize", Ints{1, 1, 2, 2}},
                 {"strides", Ints{1, 1, 1, 1}},
                 {"padding", "VALID"},
                 {"data_format", "NCHW"}},
                {Iota<T>({1, 2, 2, 3})},
                {Tensor::Of<T>({1, 2, 1, 2}, {4, 5, 10, 11})});
}

TEST(Pooling, IgnoresPaddingOnEveryPath) {
  ExpectPaddingIsIgnored<float>();
  ExpectPaddingIsIgnored<double>();
  ExpectPaddingIsIgnored<Float16>();
}

TEST(Pooling, RefusesAWindowOfPaddingAlone) {
  ExpectInvalid("MaxPool",
                {{"ksize", Ints{1, 1, 2, 1}},
                 {"strides", Ints{1, 1, 1, 1}},
                 {"padding", "EXPLICIT"},
                 {"explicit_paddings", Ints{0, 0, 0, 0, 2, 0, 0, 0}}},
                {Iota({1, 1, 3, 1})}, "nothing but padding");
}

}  // namespace
}  // namespace stepscope
