#include "runtime/kernels/gpu/edge_cases.h"

#include <cmath>

#include "runtime/devices/work/device_array.h"
#include "runtime/ops/op_traits.h"
#include "runtime/ops/registry.h"

namespace stepscope {
namespace {

using Ints = std::vector<int64_t>;
using Cases = std::vector<CheckupCase>;

// The values repeat until they fill the shape.
Tensor Cycle(DType dtype, const Shape& shape,
             const std::vector<float>& values) {
  Tensor tensor = *Tensor::Create(dtype, shape);
  VisitDType(kGpuFloatTypes, dtype, [&]<typename T>() {
    size_t next = 0;
    for (T& value : tensor.mutable_values<T>())
      value = static_cast<T>(values[next++ % values.size()]);
    return absl::OkStatus();
  }).IgnoreError();
  return tensor;
}

Attrs Pooling() {
  return {{"ksize", Ints{1, 2, 2, 1}},
          {"strides", Ints{1, 1, 1, 1}},
          {"padding", "VALID"}};
}

Attrs Convolution() {
  return {{"strides", Ints{1, 1, 1, 1}}, {"padding", "VALID"}};
}

void AddNonFinite(DType dtype, Cases& cases) {
  const std::vector<float> mixed = {NAN,       -2, INFINITY, 0.5F,
                                    -INFINITY, 7,  -NAN};
  for (const Op* op : AllOps()) {
    if (op->Has(op_traits::kActivation))
      cases.push_back({op->name, {}, {Cycle(dtype, {70}, mixed)}});
  }
  for (const std::string_view op : {"Maximum", "Minimum"})
    cases.push_back(
        {op, {}, {Cycle(dtype, {7, 1}, mixed), Cycle(dtype, {7}, mixed)}});

  // Some rows and windows have no NaN, and in others it comes first or last.
  std::vector<float> sparse(89);
  for (size_t i = 0; i < sparse.size(); ++i)
    sparse[i] = static_cast<float>(i * 7 % 89) / 8;
  sparse[0] = NAN;
  const Tensor rows = Cycle(dtype, {60, 41}, sparse);
  for (const std::string_view op :
       {"Max", "Min", "Sum", "Mean", "ArgMax", "ArgMin"}) {
    for (const int32_t axis : {0, 1})
      cases.push_back({op, {}, {rows, Tensor::Scalar(axis)}});
  }
  cases.push_back({"Softmax", {}, {rows}});
  const Shape shape = {2, 7, 7, 8};
  for (const Tensor& image :
       {Cycle(dtype, shape, sparse), Cycle(dtype, shape, {NAN})}) {
    const Tensor pooled = Cycle(dtype, {2, 6, 6, 8}, {1, 2, 3, 4, 5});
    cases.push_back({"MaxPool", Pooling(), {image}});
    cases.push_back({"MaxPoolGrad", Pooling(), {image, pooled, pooled}});
    cases.push_back({"AvgPool", Pooling(), {image}});
    cases.push_back({"Conv2D",
                     Convolution(),
                     {image, Cycle(dtype, {3, 3, 8, 8}, {0.5F, -0.25F, 1})}});
  }
}

void AddDenormals(DType dtype, Cases& cases) {
  // float16 has none that a step would flush.
  if (dtype == DType::kFloat16) return;
  const Tensor denormals = Cycle(dtype, {8, 8}, {1e-39F, -2e-39F, 3e-39F});
  const Tensor tiny = Cycle(dtype, {8, 8}, {1e-20F, 2e-20F});
  cases.push_back({"Mul", {}, {denormals, Cycle(dtype, {}, {1e38F})}});
  cases.push_back({"Mul", {}, {tiny, tiny}});
  cases.push_back({"Sum", {}, {denormals, Tensor::Scalar(1)}});
  cases.push_back({"MatMul", {}, {tiny, tiny}});
  cases.push_back({"Conv2D",
                   Convolution(),
                   {tiny.Reshaped({1, 2, 4, 8}), tiny.Reshaped({1, 1, 8, 8})}});
  cases.push_back({"AvgPool", Pooling(), {denormals.Reshaped({1, 4, 4, 4})}});
}

void AddLargeBatches(DType dtype, Cases& cases) {
  const Shape shape = {70'000, 1, 1, 2};
  const Tensor x = Cycle(dtype, shape, {0.5F, -1, 0.25F, 1, -0.125F});
  const Tensor dy = Cycle(dtype, shape, {1, 0.5F, -0.5F, 0.25F, -1});
  const Tensor first = Tensor::Vector<float>({0.5F, 2});
  const Tensor second = Tensor::Vector<float>({0.125F, -0.25F});
  for (const bool training : {false, true}) {
    const Attrs attrs = {{"is_training", training}, {"epsilon", 1e-3F}};
    cases.push_back(
        {"FusedBatchNormV2", attrs, {x, first, second, second, first}});
    cases.push_back(
        {"FusedBatchNormGradV2", attrs, {dy, x, first, second, first}});
  }
}

}  // namespace

std::vector<CheckupCase> EdgeCases(DType dtype) {
  Cases cases;
  AddNonFinite(dtype, cases);
  AddDenormals(dtype, cases);
  AddLargeBatches(dtype, cases);
  return cases;
}

}  // namespace stepscope
