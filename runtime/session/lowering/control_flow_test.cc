// Branches and loops in compiled programs, whether the host or the GPU decides.

#include "runtime/ops/op_testing.h"
#include "runtime/session/lowering/lowering_testing.h"

namespace stepscope {
namespace {

using Body = GraphWriter::Body;

class ControlFlowTest : public LoweringTest {
 protected:
  Body Applies(const std::string& op) {
    return [this, op](const Names& in) { return Names{g_.Op(op, {in[0]})}; };
  }
  Body FirstIsBelow(int count) {
    return [this, count](const Names& in) {
      return Names{g_.Op("Less", {in[0], g_.Int(count)})};
    };
  }
  Name Next(const Name& counter) {
    return g_.Op("AddV2", {counter, g_.Int(1)});
  }
  Name Sum(const Name& x) { return g_.Op("Sum", {x, g_.List({0, 1})}); }
  Name IsPositive(const Name& x) {
    return g_.Op("Greater", {Sum(x), g_.Float(0)});
  }

  // The sum of its elements changes its sign from each step to the next.
  Name Alternating() {
    return g_.Feed({Tensor::Of<float>({2, 2}, {1, -2, 3, 0.5}),
                    Tensor::Of<float>({2, 2}, {-40, 1, 0.25, 2})});
  }
  // Holds while the squares of the first argument add up to less than 1000.
  Body IsSmall() {
    return [this](const Names& in) {
      return Names{
          g_.Op("Less", {Sum(g_.Op("Square", {in[0]})), g_.Float(1000)})};
    };
  }
};

TEST_F(ControlFlowTest, AFedFlagChoosesBetweenPrograms) {
  const Name flag = g_.Feed({Tensor::Scalar(true), Tensor::Scalar(false)});
  const Name x = g_.Op("Neg", {g_.FeedFloats({2, 3})});
  Compare(g_.Choose(flag, {x}, {Applies("Tanh"), Applies("Exp")}));
  EXPECT_GT(gpus_.machine().replays, 0);
}

TEST_F(ControlFlowTest, ALoopMayChangeItsShapesOrNeverRun) {
  const Name x = g_.FeedFloats({2, 3});
  const Body grow = [&](const Names& in) -> Names {
    return {Next(in[0]),
            g_.Op("ConcatV2", {in[1], g_.Op("Sin", {in[1]}), g_.Int(1)})};
  };
  const Name start = g_.Op("Neg", {x});
  ExpectCompiled({g_.While({g_.Int(0), start}, {}, FirstIsBelow(3), grow)[1],
                  g_.While({g_.Int(5), start}, {}, FirstIsBelow(3), grow)[1],
                  g_.Frame({g_.Int(0), start}, {}, FirstIsBelow(1), grow)[1],
                  g_.Frame({g_.Int(0), start}, {}, FirstIsBelow(4), grow)[1]});
}

TEST_F(ControlFlowTest, LoopsNestAndBranchOnTheirCounters) {
  const Body inner = [&](const Names& in) -> Names {
    const Name scale = g_.Op("Cast", {in[2]}, {{"DstT", DType::kFloat32}});
    return {Next(in[0]), g_.Op("Sin", {g_.Op("AddV2", {in[1], scale})})};
  };
  const Body outer = [&](const Names& in) -> Names {
    const Name x =
        g_.While({g_.Int(0), in[1]}, {in[0]}, FirstIsBelow(3), inner)[1];
    return {Next(in[0]), x,
            g_.Choose(in[0], {in[2]}, {Applies("Neg"), Applies("Cos")})[0]};
  };
  const Name x = g_.FeedFloats({2, 3});
  const Names ends = g_.While({g_.Int(0), x, x}, {}, FirstIsBelow(4), outer);
  ExpectCompiled({ends[1], ends[2]});
}

TEST_F(ControlFlowTest, ALoopUpdatesAVariable) {
  const Name v = Variable(RandomFloats({2, 3}, 1));
  const Body body = [&](const Names& in) -> Names {
    const Name added = g_.Op("AssignAddVariableOp", {in[2], in[1]});
    return {Next(in[0]), g_.Op("Sin", {Read(in[2], {added})})};
  };
  ExpectCompiled({g_.While({g_.Int(0), g_.FeedFloats({2, 3})}, {v},
                           FirstIsBelow(3), body)[1]});
}

TEST_F(ControlFlowTest, EachIterationDrawsOtherRandomNumbers) {
  const Body body = [&](const Names& in) -> Names {
    const Name noise = g_.Op("RandomUniform", {g_.List({2, 3})},
                             {{"dtype", DType::kFloat32}, {"seed", 7}});
    return {Next(in[0]), g_.Op("Sub", {noise, in[1]})};
  };
  ExpectCompiled({g_.While({g_.Int(0), g_.FeedFloats({2, 3})}, {},
                           FirstIsBelow(3), body)[1]});
}

TEST_F(ControlFlowTest, TheGpuChoosesABranch) {
  const Name x = Alternating();
  const Name v = Variable(RandomFloats({2, 2}, 1));
  const Body writes = [&](const Names& in) -> Names {
    g_.Op("AssignSubVariableOp", {in[1], in[0]});
    return {in[0], g_.Float(1)};
  };
  const Body reads = [&](const Names& in) -> Names {
    return {g_.Op("Mul", {in[0], Read(in[1])}), g_.Float(2)};
  };
  ExpectCompiled(g_.Choose(IsPositive(x), {x, v}, {writes, reads}));
}

TEST_F(ControlFlowTest, ACaseOutOfRangeTakesTheLastBranch) {
  const Name index = g_.Op(
      "Cast",
      {g_.Op("Neg", {g_.Feed({Tensor::Scalar(0.F), Tensor::Scalar(-1.F),
                              Tensor::Scalar(3.F), Tensor::Scalar(-7.F)})})},
      {{"DstT", DType::kInt32}});
  ExpectCompiled(g_.Choose(index, {g_.FeedFloats({2, 3})},
                           {Applies("Sin"), Applies("Cos"), Applies("Exp")}));
}

TEST_F(ControlFlowTest, TheGpuEndsALoop) {
  host_waits_ = 2;
  const Name v = Variable(RandomFloats({2, 2}, 1));
  const Body body = [&](const Names& in) -> Names {
    g_.Op("AssignAddVariableOp", {in[3], g_.Op("Sin", {in[0]})});
    const Name twice = g_.Op("AddV2", {in[0], in[0]});
    return {g_.Choose(IsPositive(twice), {twice},
                      {Applies("Neg"), Applies("Identity")})[0],
            in[0], Next(in[2])};
  };
  const Name x = Alternating();
  const Names ends = g_.While({x, x, g_.Int(0)}, {v}, IsSmall(), body);
  ExpectCompiled({ends[0], ends[1], ends[2], Read(ends[3])});
}

TEST_F(ControlFlowTest, TheGpuTakesOverALoopWhoseFirstTestIsKnown) {
  host_waits_ = 2;
  const Body body = [&](const Names& in) -> Names {
    return {g_.Op("AddV2", {in[0], in[1]})};
  };
  ExpectCompiled({g_.While({g_.Const(Iota({2, 2}))}, {Alternating()}, IsSmall(),
                           body)[0]});
}

TEST_F(ControlFlowTest, TheGpuEndsAnOldStyleLoopThatHoldsAnother) {
  host_waits_ = 2;
  const Body inner = [&](const Names& in) -> Names {
    return {Next(in[0]), g_.Op("AddV2", {in[1], in[2]})};
  };
  const Body outer = [&](const Names& in) -> Names {
    return {g_.Frame({g_.Int(0), in[0]}, {in[3]}, FirstIsBelow(2), inner)[1],
            Next(in[1]), in[0]};
  };
  const Name x = Alternating();
  ExpectCompiled(g_.Frame({x, g_.Int(0), g_.Const(Iota({2, 2}))},
                          {g_.Op("Sin", {x})}, IsSmall(), outer));
}

TEST_F(ControlFlowTest, BranchesOfOtherShapesAreRefused) {
  const Name x = Alternating();
  const Body total = [&](const Names& in) { return Names{Sum(in[0])}; };
  ExpectRefused(g_.Choose(IsPositive(x), {x}, {Applies("Neg"), total}),
                "the GPU would decide between a");
}

TEST_F(ControlFlowTest, AnArrayInALoopThatTheGpuEndsIsRefused) {
  const Names array =
      g_.Outputs("TensorArrayV3", {g_.Int(0)},
                 {{"dtype", DType::kFloat32}, {"dynamic_size", true}});
  const Body body = [&](const Names& in) -> Names {
    return {g_.Op("AddV2", {in[0], in[0]}), Next(in[1]),
            g_.Op("TensorArrayWriteV3", {in[3], in[1], in[0], in[2]})};
  };
  const Names ends =
      g_.While({g_.Op("Tanh", {Alternating()}), g_.Int(0), array[1]},
               {array[0]}, IsSmall(), body);
  ExpectRefused({g_.Op("TensorArrayReadV3", {array[0], g_.Int(1), ends[2]},
                       {{"dtype", DType::kFloat32}})},
                "what a tensor array holds");
}

}  // namespace
}  // namespace stepscope
