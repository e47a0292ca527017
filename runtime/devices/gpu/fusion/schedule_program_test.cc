#include "runtime/devices/gpu/fusion/schedule_program.h"

#include <numeric>
#include <string>

#include "absl/strings/str_join.h"
#include "gtest/gtest.h"
#include "runtime/devices/gpu/program/builder.h"
#include "runtime/devices/work/library_plans.h"

namespace stepscope {
namespace {

using enum ScalarOp;

class ScheduleTest : public testing::Test {
 protected:
  ValueId Input(const Shape& shape) {
    return b_.Parameter(DType::kFloat32, shape);
  }

  ValueId Weights(const Shape& shape) {
    std::vector<float> values(shape.num_elements());
    std::iota(values.begin(), values.end(), 1.F);
    return b_.Constant(Tensor::Of(shape, values));
  }

  ValueId Number(double x) { return b_.Literal(x, DType::kFloat32); }

  ValueId Times(ValueId x, ValueId y) {
    Shape shape = b_.shape(x);
    Shape other = shape;
    other[shape.rank() - 2] = shape.back();
    other[shape.rank() - 1] = shape[shape.rank() - 1] = b_.shape(y).back();
    return b_.Add(gpu_op::MatMul{true}, {x, b_.Broadcast(y, other)},
                  DType::kFloat32, shape);
  }

  ValueId Softmax(ValueId x) {
    const int last = b_.shape(x).rank() - 1;
    const ValueId e =
        b_.Map(kExp, {b_.Map(kSub, {x, b_.Reduce(kMaximum, x, {last})})});
    return b_.Map(kDiv, {e, b_.Reduce(kAdd, e, {last})});
  }

  ValueId Normalise(ValueId x, int axis) {
    const auto mean = [&](ValueId y) {
      return b_.Map(kDiv, {b_.Reduce(kAdd, y, {axis}), Number(7)});
    };
    const ValueId centred = b_.Map(kSub, {x, mean(x)});
    const ValueId variance = mean(b_.Map(kMul, {centred, centred}));
    return b_.Map(kDiv, {centred, b_.Map(kSqrt, {variance})});
  }

  // One word for each launch, with a digit for the outputs of a kernel.
  std::string Launches(std::vector<ProgramOutput> outputs,
                       bool accepts_bias = true) {
    program_ = PrepareProgram(std::move(b_).Finish(std::move(outputs)), {});
    schedule_ = ScheduleProgram(program_, {}, [&](const Group& group) {
      return accepts_bias ||
             !std::get<MatMulCall>(std::get<LibraryGroup>(group.how).plan->what)
                  .has_bias;
    });
    std::vector<std::string> words;
    for (const Group& group : schedule_.groups) {
      if (const auto* generated = std::get_if<GeneratedGroup>(&group.how)) {
        constexpr std::array kKinds = {"map", "rows", "columns"};
        words.push_back(
            absl::StrCat(kKinds.at(static_cast<int>(generated->loops[0].kind)),
                         group.outputs.size()));
      } else {
        words.emplace_back(group.how.index() == 0 ? "simple" : "library");
      }
    }
    return absl::StrJoin(words, " ");
  }

  ProgramBuilder b_;
  GpuProgram program_;
  Schedule schedule_;
};

TEST_F(ScheduleTest, ASoftmaxAndItsProducerAreOneKernel) {
  const ValueId x = b_.Map(kAdd, {Input({8, 50}), Input({8, 50})});
  EXPECT_EQ(Launches({{Softmax(x)}}), "rows1");
  EXPECT_EQ(BytesMoved(program_, schedule_.groups[0]), 3 * 8 * 50 * 4);
}

TEST_F(ScheduleTest, ALayerNormIsOneKernel) {
  EXPECT_EQ(Launches({{Normalise(Input({8, 50}), 1)}}), "rows1");
}

TEST_F(ScheduleTest, ABatchNormStoresOnlyItsStatisticsAndItsResult) {
  const ValueId x = b_.Map(kAdd, {Input({100, 8}), Input({8})});
  EXPECT_EQ(Launches({{Normalise(x, 0)}}), "columns1 columns1 map1");
}

TEST_F(ScheduleTest, SumsOfOneValueShareAKernel) {
  const ValueId x = Input({100, 8});
  EXPECT_EQ(Launches({{b_.Reduce(kAdd, x, {0})},
                      {b_.Reduce(kAdd, b_.Map(kMul, {x, x}), {0})}}),
            "columns2");
}

TEST_F(ScheduleTest, AKernelNeverReadsWhatAnotherThreadComputes) {
  const ValueId x = Softmax(Input({8, 8}));
  EXPECT_EQ(Launches({{b_.Map(kAdd, {x, b_.Transpose(x, {1, 0})})}}),
            "rows2 map1");
}

TEST_F(ScheduleTest, ManyVariablesAreUpdatedInOneLaunch) {
  std::vector<ProgramOutput> outputs;
  for (int i = 0; i < 30; ++i) {
    const ValueId variable = Input({i + 2});
    outputs.push_back({b_.Map(kSub, {variable, Input({i + 2})}), 2 * i});
  }
  EXPECT_EQ(Launches(outputs), "map30");
}

TEST_F(ScheduleTest, AttentionTransposesNothing) {
  const ValueId x = Normalise(Input({2, 32, 16}), 2);
  const auto project = [&](ValueId from) {
    return b_.Map(kAdd, {Times(from, Weights({16, 16})), Weights({16})});
  };
  const auto heads = [&](const Dims& order) {
    return b_.Transpose(b_.Reshape(project(x), {2, 32, 4, 4}), order);
  };
  const ValueId q = heads({0, 2, 1, 3});
  const ValueId scores = Softmax(Times(q, heads({0, 2, 3, 1})));
  const ValueId mixed =
      b_.Transpose(Times(scores, heads({0, 2, 1, 3})), {0, 2, 1, 3});
  EXPECT_EQ(Launches({{Normalise(project(b_.Reshape(mixed, {2, 32, 16})), 2)}}),
            "rows1 library library rows1 library library rows1");
}

TEST_F(ScheduleTest, ARefusedBiasMovesToTheNextKernel) {
  const ValueId x = Softmax(Input({4, 8}));
  const ValueId y = b_.Map(kAdd, {Times(x, Weights({8, 8})), Weights({8})});
  EXPECT_EQ(Launches({{Times(y, Weights({8, 4}))}}, /*accepts_bias=*/false),
            "rows1 library map1 library map1");
}

TEST_F(ScheduleTest, WorkOnConstantsIsDoneOnce) {
  const ValueId scale = b_.Map(kSqrt, {Weights({8})});
  EXPECT_EQ(Launches({{b_.Map(kMul, {Input({4, 8}), scale})}}), "map1");
  ASSERT_EQ(schedule_.setup.size(), 1);
  EXPECT_EQ(program_[schedule_.setup[0].outputs[0]].num_elements(), 8);
}

TEST_F(ScheduleTest, ALongChainIsCutIntoKernelsOfBoundedSize) {
  ValueId x = Input({8});
  for (int i = 0; i < 2000; ++i) x = b_.Map(kAdd, {x, Number(i)});
  Launches({{x}});
  EXPECT_LT(schedule_.groups.size(), 20);
  for (const Group& group : schedule_.groups)
    EXPECT_LT(group.members.size(), 600);
}

}  // namespace
}  // namespace stepscope
