#include "runtime/devices/gpu/codegen/kernel_testing.h"

namespace stepscope {
namespace {

using enum ScalarOp;
using enum DType;

class ReductionTest : public KernelTest {
 protected:
  ValueId Sum(ValueId x) { return b_.Reduce(kAdd, x, {1}); }

  // Few elements are equal, so a maximum that misses one is noticed.
  ValueId Distinct(const Shape& shape, DType dtype = kFloat32) {
    const bool has_few_results = shape.num_elements() < 4 * shape[1];
    return b_.Input(b_.WholeNumbers(
        shape, 9999, has_few_results ? Oddities::kNone : Oddities::kAll,
        dtype));
  }

  // Like a softmax, it has two reductions in a chain.
  void ExpectChain(const Shape& shape) {
    const ValueId x = Distinct(shape);
    const ValueId shifted = b_.Map(kSub, {x, b_.Reduce(kMaximum, x, {1})});
    const ValueId terms = b_.Map(kMod, {shifted, b_.Number(7)});
    const ValueId sum = Sum(terms);
    Expect("rows", {b_.Map(kDiv, {terms, sum}), sum});
  }

  // Like a batch norm's statistics, it has a producer and a consumer.
  void ExpectMoments(std::string_view kernels, const Shape& shape) {
    const ValueId x =
        shape[0] * shape[2] > 3 ? b_.Input(shape) : b_.FiniteInput(shape);
    const ValueId y = b_.Map(kAdd, {x, b_.FiniteInput({shape[2]})});
    Expect(kernels, {y, b_.Map(kDiv, {Sum(y), b_.Number(3)}),
                     Sum(b_.Map(kMul, {y, y}))});
  }
};

TEST_F(ReductionTest, RowsWithinAWarpAndAcrossWarps) {
  for (const Shape& shape : {Shape{37, 2}, Shape{1, 7}, Shape{131, 30},
                             Shape{5, 384}, Shape{4, 1031}, Shape{1100, 132}})
    ExpectChain(shape);
}

TEST_F(ReductionTest, RowsTooLongForRegistersAreReadAgain) {
  const ValueId x = b_.Broadcast(b_.FiniteInput({16388}), {128, 16388});
  const ValueId y = b_.Map(kAdd, {x, b_.FiniteInput({128, 1})});
  Expect("rows", {Sum(b_.Map(kSub, {y, b_.Reduce(kMinimum, y, {1})}))});
}

TEST_F(ReductionTest, RowsAreUpdatedInPlace) {
  for (const Shape& shape : {Shape{19, 13}, Shape{5, 520}}) {
    const ValueId x = b_.Input(shape);
    const ValueId y = b_.Store(b_.Map(kSub, {x, Sum(x)}));
    ExpectUpdates("rows", {{y, 0}, {Sum(y)}});
  }
}

TEST_F(ReductionTest, ColumnsInOnePass) {
  for (const Shape& shape :
       {Shape{1, 2, 1031}, Shape{3, 49, 20}, Shape{5, 31, 7}, Shape{67, 12, 3}})
    ExpectMoments("columns", shape);
}

TEST_F(ReductionTest, LongColumnsInTwoPasses) {
  for (const Shape& shape : {Shape{1, 1031, 36}, Shape{3, 523, 7},
                             Shape{2, 8200, 3}, Shape{1, 16411, 1}})
    ExpectMoments("split_columns", shape);
}

TEST_F(ReductionTest, EachJoinOfEachDType) {
  for (const DType dtype : {kFloat32, kFloat64, kInt64}) {
    for (const Shape& shape : {Shape{9, 67, 1}, Shape{1, 301, 10}}) {
      const ValueId x = Distinct(shape, dtype);
      // Products of odd integers wrap around, and those of signs stay exact.
      const ValueId one = b_.Literal(1, dtype);
      const ValueId odd = b_.Map(kAdd, {b_.Map(kAdd, {x, x}), one});
      const ValueId factors = dtype == kInt64 ? odd : b_.Map(kSign, {odd});
      Expect(shape[2] == 1 ? "rows" : "split_columns",
             {Sum(x), b_.Reduce(kMul, factors, {1}),
              b_.Reduce(kMaximum, x, {1}), b_.Reduce(kMinimum, x, {1})});
    }
  }
}

TEST_F(ReductionTest, SixteenBitElementsAreSummedInFloat32) {
  for (const Shape& shape : {Shape{33, 72, 1}, Shape{2, 300, 40}}) {
    const ValueId x = b_.Convert(b_.Input(shape, kFloat16), kFloat32);
    Expect(shape[2] == 1 ? "rows" : "split_columns",
           {b_.Convert(Sum(x), kBFloat16)});
  }
}

TEST_F(ReductionTest, TermsMayComeThroughAnyLayout) {
  Expect("columns", {b_.Reduce(kAdd, b_.Input({5, 3, 7, 4}), {0, 2})});
  const ValueId rows =
      b_.GatherRows(b_.Input({6, 21}), b_.FiniteInput({9}, kInt32));
  Expect("rows", {Sum(b_.Concat({rows, b_.Input({9, 3})}, 1))});
}

}  // namespace
}  // namespace stepscope
