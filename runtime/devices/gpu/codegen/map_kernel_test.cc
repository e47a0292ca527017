#include "runtime/devices/gpu/codegen/kernel_testing.h"

namespace stepscope {
namespace {

using enum ScalarOp;
using enum DType;

// Independent maps share a kernel, so each test lists many outputs at once.
using MapKernelTest = KernelTest;

TEST_F(MapKernelTest, BroadcastsOfAnySize) {
  std::vector<ValueId> results;
  for (const Shape& shape : {Shape{1, 1, 1}, Shape{3, 5, 7}, Shape{5, 11, 24},
                             Shape{7, 13, 13}, Shape{2, 257, 2}}) {
    const ValueId x = b_.Input(shape);
    const ValueId scaled = b_.Map(kMul, {x, b_.Input({shape[2]})});
    results.push_back(b_.Map(kAdd, {scaled, b_.Input({shape[1], 1})}));
    results.push_back(b_.Map(kSub, {scaled, b_.Input(Shape())}));
  }
  Expect("map", results);
}

TEST_F(MapKernelTest, EachDTypeMovesInVectorsAndHasATail) {
  std::vector<ValueId> results;
  for (const DType dtype : {kFloat64, kFloat16, kBFloat16, kInt32, kUint8}) {
    const DType wide = dtype == kFloat64 ? dtype : kFloat32;
    const ValueId x = b_.Convert(b_.Input({1031}, dtype), wide);
    results.push_back(b_.Convert(b_.Map(kMul, {x, x}), dtype));
  }
  Expect("map", results);
}

TEST_F(MapKernelTest, SlicesMayBeMisalignedStridedOrReversed) {
  std::vector<ValueId> results;
  for (const int64_t begin : {1, 2, 4})
    results.push_back(b_.Slice(b_.Input({33, 40}), 1, begin, 32));
  results.push_back(b_.Slice(b_.Input({33, 39}), 1, 4, 32));
  results.push_back(b_.Slice(b_.Input({1100}, kFloat16), 0, 6, 1090));
  results.push_back(b_.View(b_.Input({40, 100}), {20, 52}, {200, 3}, 1));
  results.push_back(b_.Reverse(b_.Input({33, 32}), 1));
  results.push_back(b_.Reverse(b_.Input({33, 32}), 0));
  const ValueId positions = b_.Transpose(b_.Iota({35, 36}), {1, 0});
  results.push_back(b_.Map(kAdd, {b_.Input({36, 35}, kInt64), positions}));
  Expect("map", results);
}

TEST_F(MapKernelTest, Transposes) {
  std::vector<ValueId> results;
  for (const Shape& shape :
       {Shape{2, 32, 64}, Shape{3, 49, 12}, Shape{2, 23, 29}, Shape{9, 45, 3}})
    results.push_back(b_.Transpose(b_.Input(shape), {0, 2, 1}));
  results.push_back(b_.Transpose(b_.Input({8, 5, 3, 12}), {3, 1, 2, 0}));
  results.push_back(b_.Transpose(b_.Input({3, 7, 5, 12}), {0, 2, 1, 3}));
  results.push_back(b_.Transpose(b_.Input({40, 48}, kFloat16), {1, 0}));
  // These two views cannot be merged.
  const ValueId turned = b_.Transpose(b_.Input({35, 36}), {1, 0});
  results.push_back(b_.Transpose(b_.Reshape(turned, {28, 45}), {1, 0}));
  Expect("map", results);
}

TEST_F(MapKernelTest, ConcatenationsAndPaddings) {
  const auto concat = [&](const std::vector<Shape>& shapes, int axis) {
    std::vector<ValueId> parts;
    parts.reserve(shapes.size());
    for (const Shape& shape : shapes)
      parts.push_back(b_.Map(kNeg, {b_.Input(shape)}));
    return b_.Concat(parts, axis);
  };
  // The later of two pieces that overlap wins.
  const gpu_op::Assemble overlapping = {{{{0, 0}, {1, 1}}, {{3, 8}, {1, 1}}}};
  Expect(
      "map",
      {concat({{41, 8}, {41, 20}}, 1), concat({{61, 3}, {61, 1}, {61, 14}}, 1),
       concat({{3, 9, 20}, {3, 9, 20}, {3, 9, 20}}, 1),
       concat({{103, 5}, {103, 5}}, 1), concat({{515}, {515}}, 0),
       b_.Pad(b_.Input({2, 13, 13, 3}), b_.Number(0), {2, 14, 15, 4},
              {0, 1, 0, 0}),
       b_.Pad(b_.Input({11, 12}), b_.Input(Shape()), {35, 32}, {1, 4}, {3, 2}),
       b_.Add(overlapping,
              {b_.Number(7), b_.Input({30, 16}), b_.Input({31, 20})}, kFloat32,
              {34, 32})});
}

TEST_F(MapKernelTest, GathersGiveZerosForIndicesOutOfRange) {
  const auto indices = [&](const Shape& shape, DType dtype) {
    return b_.Map(kAdd, {b_.Convert(b_.FiniteInput(shape, dtype), kInt64),
                         b_.Literal(3, kInt64)});
  };
  const ValueId extreme = b_.Input(
      Tensor::Vector<int64_t>({1, INT64_MIN, INT64_MAX, (1LL << 32) + 1, 0}));
  Expect("map", {b_.GatherRows(b_.Input({7, 36}), indices({31}, kInt64)),
                 b_.GatherRows(b_.Input({5, 3}), b_.FiniteInput({347}, kInt32)),
                 b_.GatherRows(b_.Input({1, 2}), extreme),
                 b_.GatherRows(b_.Input({2}, kBool), extreme),
                 b_.Add(gpu_op::Gather{{5, 6}},
                        {b_.Input({2, 3, 30, 8}), indices({2, 23, 2}, kInt32)},
                        kFloat32, {2, 3, 23, 8})});
}

TEST_F(MapKernelTest, OneLaunchUpdatesManyVariablesInPlace) {
  const ValueId rate = b_.FiniteInput({});
  std::vector<ProgramOutput> outputs;
  for (const int64_t size : {1, 7, 256, 257, 1024, 1027, 4099, 2048, 7}) {
    const int first = static_cast<int>(b_.program().parameters.size());
    const ValueId weights = b_.Input({size});
    const ValueId momentum = b_.Input({size});
    const ValueId step =
        b_.Map(kSub, {b_.Map(kMul, {momentum, rate}), b_.Input({size})});
    outputs.push_back({b_.Map(kAdd, {weights, step}), first});
    outputs.push_back({step, first + 1});
  }
  ExpectUpdates("map", outputs);
}

TEST_F(MapKernelTest, AVariableThatOtherThreadsReadIsNotUpdatedInPlace) {
  const ValueId square = b_.Input({40, 40});
  const ValueId other = b_.Input({1600});
  ExpectUpdates("map",
                {{b_.Map(kSub, {square, b_.Transpose(square, {1, 0})}), 0},
                 {b_.Map(kAdd, {other, b_.Slice(other, 0, 1000, 1)}), 1}});
}

}  // namespace
}  // namespace stepscope
