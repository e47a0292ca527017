#include "gmock/gmock.h"
#include "runtime/devices/gpu/libraries/plan_testing.h"

namespace stepscope {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using enum ScalarOp;

class AttentionTest : public PlanTest {
 protected:
  ValueId Times(ValueId x, ValueId y) {
    Shape shape = b_.shape(x);
    shape[shape.rank() - 1] = b_.shape(y).back();
    return b_.Add(gpu_op::MatMul{}, {x, y}, dtype_, shape);
  }

  ValueId Wide(ValueId x) { return b_.Convert(x, DType::kFloat32); }

  // A projection [batch, token, head, width], with its axes in that order.
  ValueId Heads(ValueId x, absl::Span<const int64_t> order) {
    const ValueId weights = b_.Convert(Weights({16, 3 * width_}), dtype_);
    return b_.Transpose(b_.Reshape(Times(x, weights), {2, tokens_, 3, width_}),
                        order);
  }

  // Each node's result is rounded, as the rules do it.
  ValueId Attend() {
    const ValueId x = b_.Convert(Input({2 * tokens_, 16}), dtype_);
    const ValueId queries = Heads(x, {0, 2, 1, 3});
    ValueId scores = Wide(Times(queries, Heads(x, {0, 2, 3, 1})));
    scores = b_.Map(scaling_, {scores, Wide(b_.Literal(0.25, dtype_))});
    scores = Wide(b_.Convert(scores, dtype_));
    const ValueId powers = b_.Map(
        kExp, {b_.Map(kSub, {scores, b_.Reduce(kMaximum, scores, {axis_})})});
    weights_ = b_.Convert(
        b_.Map(kDiv, {powers, b_.Reduce(kAdd, powers, {axis_})}), dtype_);
    const ValueId heads = Times(weights_, Heads(x, {0, 2, 1, 3}));
    return Wide(b_.Transpose(heads, {0, 2, 1, 3}));
  }

  DType dtype_ = DType::kFloat16;
  int64_t tokens_ = 32;
  int64_t width_ = 8;
  ScalarOp scaling_ = kMul;
  int64_t axis_ = 3;
  ValueId weights_ = kNoValue;
};

TEST_F(AttentionTest, ItReadsTheMergedProjectionsInPlace) {
  for (const DType dtype : {DType::kFloat16, DType::kBFloat16}) {
    dtype_ = dtype;
    EXPECT_EQ(Launches({Attend()}), "kernel matmul attention kernel");
    const auto plan = Last<AttentionPlan>();
    EXPECT_EQ(plan.scale, 0.25);
    EXPECT_THAT(plan.tensors[AttentionPlan::kK].sizes,
                ElementsAre(2, 3, 32, 8, 0));
    EXPECT_THAT(plan.tensors[AttentionPlan::kK].strides,
                ElementsAre(72, 24, 144, 1, 0));
  }
}

TEST_F(AttentionTest, TheScaleMayBeADivisor) {
  scaling_ = kDiv;
  tokens_ = 5;
  EXPECT_EQ(Launches({Attend()}), "kernel matmul attention kernel");
  EXPECT_EQ(Last<AttentionPlan>().scale, 4);
}

TEST_F(AttentionTest, Float32IsNeverAskedFor) {
  dtype_ = DType::kFloat32;
  EXPECT_THAT(Launches({Attend()}), Not(HasSubstr("attention")));
  EXPECT_EQ(machine_->prepared_plans, 3);
}

TEST_F(AttentionTest, WhatOnlyLooksLikeItIsLeftToTheMatMuls) {
  const ValueId result = Attend();
  EXPECT_THAT(Launches({result, weights_}), Not(HasSubstr("attention")));
  axis_ = 2;
  EXPECT_THAT(Launches({Attend()}), Not(HasSubstr("attention")));
  axis_ = 3;
  scaling_ = kPow;
  EXPECT_THAT(Launches({Attend()}), Not(HasSubstr("attention")));
  scaling_ = kMul;
  width_ = 12;
  EXPECT_THAT(Launches({Attend()}), Not(HasSubstr("attention")));
}

TEST_F(AttentionTest, AnOlderGpuRunsTheMatMuls) {
  machine_->generation = 7;
  EXPECT_EQ(Launches({Attend()}), "kernel matmul matmul kernel matmul kernel");
}

}  // namespace
}  // namespace stepscope
