#include <deque>
#include <optional>

#include "runtime/kernels/state/queue.h"
#include "runtime/ops/op_testing.h"
#include "runtime/ops/stateful_testing.h"

namespace stepscope {
namespace {

using Code = absl::StatusCode;

Tensor Floats(const std::vector<float>& values) {
  return Tensor::Vector(values);
}

class StateTest : public testing::Test, public OpSequence {
 protected:
  Tensor Read(const Tensor& variable) {
    return Call("ReadVariableOp", {{"dtype", DType::kFloat32}}, {variable});
  }

  testing::AssertionResult Holds(const Tensor& variable,
                                 const std::vector<float>& values) {
    return TensorsNear(Read(variable), Floats(values));
  }
};

using VariableTest = StateTest;

TEST_F(VariableTest, HasNoValueBeforeAnAssignmentOrAfterItsDestruction) {
  const Attrs dtype = {{"dtype", DType::kFloat32}};
  const Tensor v =
      Call("VarHandleOp", {{"dtype", DType::kFloat32}, {"shape", Shape()}});
  EXPECT_FALSE(*Call("VarIsInitializedOp", {}, {v}).data<bool>());
  EXPECT_EQ(CodeOf("ReadVariableOp", dtype, {v}), Code::kFailedPrecondition);
  Call("AssignVariableOp", {}, {v, Floats({1})});
  EXPECT_TRUE(*Call("VarIsInitializedOp", {}, {v}).data<bool>());
  Call("DestroyResourceOp", {}, {v});
  EXPECT_EQ(CodeOf("ReadVariableOp", dtype, {v}), Code::kFailedPrecondition);
}

TEST_F(VariableTest, IsSharedByName) {
  const Tensor first = NewVariable("v", Floats({1}));
  const Tensor other = NewVariable("w", Floats({2}));
  NewVariable("v", Floats({3}));
  EXPECT_TRUE(Holds(first, {3}));
  EXPECT_TRUE(Holds(other, {2}));
}

TEST_F(VariableTest, IsCopiedForAnUpdateOnlyWhileAReaderHoldsItsValue) {
  const Tensor v = NewVariable("v", Floats({1, 2}));
  const Tensor before = Read(v);
  Call("AssignAddVariableOp", {}, {v, Floats({10, 20})});
  EXPECT_TRUE(TensorsNear(before, Floats({1, 2})));
  const std::byte* memory = Read(v).bytes();
  Call("AssignSubVariableOp", {}, {v, Floats({1, 1})});
  EXPECT_TRUE(Holds(v, {10, 21}));
  EXPECT_EQ(Read(v).bytes(), memory);
}

TEST_F(VariableTest, KeepsItsValueWhenAnUpdateIsRefused) {
  const Tensor v = NewVariable("v", Floats({1, 2}));
  EXPECT_EQ(CodeOf("AssignAddVariableOp", {}, {v, Floats({1})}),
            Code::kInvalidArgument);
  EXPECT_EQ(CodeOf("AssignVariableOp", {}, {v, Tensor::Vector<int>({1, 2})}),
            Code::kInvalidArgument);
  EXPECT_EQ(CodeOf("ResourceScatterUpdate", {},
                   {v, Tensor::Vector<int>({0, 2}), Floats({7, 8})}),
            Code::kInvalidArgument);
  EXPECT_TRUE(Holds(v, {1, 2}));
}

TEST_F(VariableTest, OfTheOldStyleKeepsItsDeclaredShapeUnlessToldOtherwise) {
  const Tensor v =
      Call("VariableV2", {{"dtype", DType::kFloat32}, {"shape", Shape{2}}});
  EXPECT_EQ(CodeOf("Assign", {{"T", DType::kFloat32}}, {v, Floats({1})}),
            Code::kInvalidArgument);
  const Tensor same =
      Call("Assign", {{"T", DType::kFloat32}, {"validate_shape", false}},
           {v, Floats({1})});
  EXPECT_EQ(same.object(), v.object());
  EXPECT_TRUE(Holds(v, {1}));
}

TEST_F(VariableTest, ScattersEveryUpdateOfARepeatedRow) {
  const Tensor v = NewVariable("v", Floats({1, 2, 3}));
  Call("ResourceScatterAdd", {},
       {v, Tensor::Vector<int>({2, 0, 2}), Floats({10, 20, 30})});
  EXPECT_TRUE(TensorsNear(Call("ResourceGather", {{"dtype", DType::kFloat32}},
                               {v, Tensor::Vector<int>({2, 1, 0})}),
                          Floats({43, 2, 21})));
}

TEST_F(VariableTest, CountsUpToItsLimit) {
  const Tensor v = NewVariable("v", Tensor::Scalar(0));
  const Attrs attrs = {{"limit", 2}, {"T", DType::kInt32}};
  for (const int count : {0, 1})
    EXPECT_EQ(*Call("ResourceCountUpTo", attrs, {v}).data<int>(), count);
  EXPECT_EQ(CodeOf("ResourceCountUpTo", attrs, {v}), Code::kOutOfRange);
}

using OptimiserTest = StateTest;

Tensor Number(float value) { return Tensor::Scalar(value); }

TEST_F(OptimiserTest, MomentumCarriesEarlierGradients) {
  for (const bool nesterov : {false, true}) {
    const Tensor v = NewVariable("v", Floats({10}));
    const Tensor velocity = NewVariable("velocity", Floats({4}));
    Call("ResourceApplyMomentum", {{"use_nesterov", nesterov}},
         {v, velocity, Number(0.5), Floats({1}), Number(0.25)});
    EXPECT_TRUE(Holds(velocity, {2}));
    EXPECT_TRUE(Holds(v, {nesterov ? 9.25F : 9}));
  }
}

// With its bias corrected, the first step is the learning rate times the
// gradient's sign.
TEST_F(OptimiserTest, AdamsFirstStepIgnoresTheGradientsSize) {
  const Tensor v = NewVariable("v", Floats({1, 1}));
  const Tensor mean = NewVariable("mean", Floats({0, 0}));
  const Tensor square = NewVariable("square", Floats({0, 0}));
  Call("ResourceApplyAdam", {},
       {v, mean, square, Number(0.5), Number(0.75), Number(0.125), Number(0.5),
        Number(0.75), Number(0), Floats({100, -2})});
  EXPECT_TRUE(Holds(v, {0.875, 1.125}));
  EXPECT_TRUE(Holds(mean, {50, -1}));
  EXPECT_TRUE(Holds(square, {2500, 1}));
}

TEST_F(OptimiserTest, ASparseStepTakesARepeatedRowTwiceAndLeavesTheOthers) {
  const Tensor v = NewVariable("v", Floats({1, 1}));
  const Tensor squares = NewVariable("squares", Floats({7, 0}));
  Call("ResourceSparseApplyAdagrad", {},
       {v, squares, Number(1), Floats({3, 4}), Tensor::Vector<int>({1, 1})});
  EXPECT_TRUE(Holds(squares, {7, 25}));
  EXPECT_TRUE(Holds(v, {1, 1 - 3.F / 3 - 4.F / 5}));
}

TEST_F(OptimiserTest, RefusesSlotsThatDoNotFit) {
  const Tensor v = NewVariable("v", Floats({1, 2}));
  for (const Tensor& slot : {v, NewVariable("short", Floats({1}))})
    EXPECT_EQ(CodeOf("ResourceApplyAdagrad", {},
                     {v, slot, Number(1), Floats({1, 1})}),
              Code::kInvalidArgument);
  EXPECT_TRUE(Holds(v, {1, 2}));
}

TEST(QueueOps, PadABatchToItsLongestElement) {
  OpSequence ops;
  const AttrValue floats = std::vector{DType::kFloat32};
  const Tensor queue = ops.Call(
      "PaddingFIFOQueueV2",
      {{"component_types", floats}, {"shapes", std::vector{Shape{-1}}}});
  ops.Call("QueueEnqueueV2", {}, {queue, Floats({1})});
  ops.Call("QueueEnqueueV2", {}, {queue, Floats({2, 3})});
  EXPECT_EQ(ops.CodeOf("QueueEnqueueV2", {}, {queue, Number(1)}),
            Code::kInvalidArgument);
  EXPECT_TRUE(
      TensorsNear(ops.Call("QueueDequeueManyV2", {{"component_types", floats}},
                           {queue, Tensor::Scalar(2)}),
                  Tensor::Of<float>({2, 2}, {1, 0, 2, 3})));
}

// A queue of two integers. Requests finish on the thread that serves them, so
// the tests need no threads to see a request wait.
class QueueTest : public testing::Test {
 protected:
  using Kind = Queue::Request::Kind;

  struct Outcome {
    // This is empty while the request waits.
    std::optional<Code> code;
    std::vector<int> taken;
  };

  const Outcome& Put(const std::vector<int>& values) {
    Queue::Request request = {.kind = Kind::kPut};
    for (const int value : values)
      request.elements.push_back({{Tensor::Scalar(value)}});
    return Submit(std::move(request));
  }

  const Outcome& Take(int count, Kind kind = Kind::kTake) {
    return Submit({.kind = kind, .count = count});
  }

  const Outcome& Submit(Queue::Request request) {
    Outcome& outcome = outcomes_.emplace_back();
    request.step = &steps_.emplace_back();
    request.finish = [&outcome](const absl::Status& status,
                                const std::deque<Queue::Element>& taken) {
      outcome.code = status.code();
      for (const Queue::Element& element : taken)
        outcome.taken.push_back(*element.tensors[0].data<int>());
    };
    queue_.Submit(std::move(request));
    return outcome;
  }

  std::deque<Outcome> outcomes_;
  std::deque<Cancellation> steps_;
  Queue queue_{"q", {{DType::kInt32}, {}, 2}};
};

TEST_F(QueueTest, ServesWaitingTakersInTheirOrder) {
  const Outcome& first = Take(3);
  const Outcome& second = Take(1);
  Put({1, 2});
  EXPECT_EQ(first.code, std::nullopt);
  Put({3, 4});
  EXPECT_EQ(first.taken, std::vector({1, 2, 3}));
  EXPECT_EQ(second.taken, std::vector({4}));
}

TEST_F(QueueTest, MakesAPutWaitForRoom) {
  const Outcome& put = Put({1, 2, 3});
  EXPECT_EQ(put.code, std::nullopt);
  EXPECT_EQ(queue_.size(), 2);
  EXPECT_EQ(Take(1).taken, std::vector({1}));
  EXPECT_EQ(put.code, Code::kOk);
}

TEST_F(QueueTest, GetsBackWhatACancelledStepHadTaken) {
  Put({1, 2});
  const Outcome& cancelled = Take(3);
  steps_.back().Cancel(absl::AbortedError("stop"));
  queue_.Abandon();
  EXPECT_EQ(cancelled.code, Code::kAborted);
  EXPECT_EQ(Take(2).taken, std::vector({1, 2}));
}

TEST_F(QueueTest, OnceClosedGivesOnlyWhatIsLeft) {
  const Outcome& waiting = Put({1, 2, 3});
  queue_.Close(/*cancel_waiting_puts=*/true);
  EXPECT_EQ(waiting.code, Code::kCancelled);
  EXPECT_EQ(Put({4}).code, Code::kCancelled);
  EXPECT_EQ(Take(3).code, Code::kOutOfRange);
  EXPECT_EQ(Take(3, Kind::kTakeUpTo).taken, std::vector({1, 2}));
  EXPECT_EQ(Take(1, Kind::kTakeUpTo).code, Code::kOutOfRange);
}

TEST_F(QueueTest, GivesUpOnOneWaitAtATime) {
  const Outcome& first = Take(1);
  const Outcome& second = Take(1);
  queue_.GiveUp();
  EXPECT_EQ(first.code, Code::kDeadlineExceeded);
  EXPECT_EQ(second.code, std::nullopt);
}

}  // namespace
}  // namespace stepscope
