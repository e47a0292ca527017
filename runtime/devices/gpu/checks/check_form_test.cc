// Each case checks a group against its own kernel, which must pass, and against
// the kernel of a slightly different program, which must not.

#include "runtime/devices/gpu/checks/check_form.h"

#include <functional>
#include <list>

#include "runtime/devices/gpu/codegen/generate.h"
#include "runtime/devices/gpu/commands/program_runner.h"
#include "runtime/devices/gpu/fusion/schedule_program.h"
#include "runtime/devices/gpu/gpu_streams.h"
#include "runtime/devices/gpu/program/builder.h"

namespace stepscope {
namespace {

using enum ScalarOp;
constexpr DType kFloat = DType::kFloat32;

// Builds the right value, or with `is_wrong` a near miss of the same size.
using Build = std::function<ValueId(ProgramBuilder& b, bool is_wrong)>;

ValueId Number(ProgramBuilder& b, double x) { return b.Literal(x, kFloat); }

ValueId Mean(ProgramBuilder& b, ValueId x, double divisor) {
  return b.Map(kDiv, {b.Reduce(kAdd, x, {1}), Number(b, divisor)});
}

ValueId Softmax(ProgramBuilder& b, ValueId x) {
  const ValueId e = b.Map(kExp, {b.Map(kSub, {x, b.Reduce(kMaximum, x, {1})})});
  return b.Map(kDiv, {e, b.Reduce(kAdd, e, {1})});
}

ValueId LooksUp(ProgramBuilder& b, DType index_type, bool is_wrong) {
  const ValueId table = b.Parameter(kFloat, {1, 1, 1000, 4});
  ValueId rows = b.Convert(b.Parameter(index_type, {1, 64, 1}), DType::kInt64);
  // Only the last tenth of the table is read wrongly.
  const ValueId is_moved =
      b.Map(kAnd, {b.Map(kLess, {b.Literal(900, DType::kInt64), rows}),
                   b.Map(kLess, {rows, b.Literal(1000, DType::kInt64)})});
  if (is_wrong) rows = b.Map(kSub, {rows, is_moved});
  return b.Add(gpu_op::Gather{{1000}}, {table, rows}, kFloat, {1, 1, 64, 4});
}

const std::map<std::string, Build>& Cases() {
  static const auto* const cases = new std::map<std::string, Build>{
      {"a ReLU that loses NaN behind a scalar",
       [](ProgramBuilder& b, bool is_wrong) {
         const ValueId x = b.Parameter(kFloat, {64});
         const ValueId zero = Number(b, 0);
         const ValueId relu =
             is_wrong ? b.Map(kSelect, {b.Map(kLess, {zero, x}), x, zero})
                      : b.Map(kMaximum, {x, zero});
         return b.Map(kMul, {relu, b.Parameter(kFloat, {})});
       }},
      {"a clamp of infinity",
       [](ProgramBuilder& b, bool is_wrong) {
         const ValueId x = b.Map(kNeg, {b.Parameter(kFloat, {64})});
         return is_wrong ? b.Map(kMinimum, {x, Number(b, 1e38)}) : x;
       }},
      {"a sum that NaN would hide",
       [](ProgramBuilder& b, bool is_wrong) {
         return Mean(b, b.Parameter(kFloat, {1, 500}), is_wrong ? 499 : 500);
       }},
      {"a sum of logarithms",
       [](ProgramBuilder& b, bool is_wrong) {
         return Mean(b, b.Map(kLog, {b.Parameter(kFloat, {2, 500})}),
                     is_wrong ? 499 : 500);
       }},
      {"a layer norm with a biased variance",
       [](ProgramBuilder& b, bool is_wrong) {
         const ValueId x = b.Parameter(kFloat, {16, 300});
         const ValueId d = b.Map(kSub, {x, Mean(b, x, 300)});
         const ValueId variance =
             Mean(b, b.Map(kMul, {d, d}), is_wrong ? 299 : 300);
         return b.Map(kDiv, {d, b.Map(kSqrt, {variance})});
       }},
      {"a float32 softmax with the precision of TF32",
       [](ProgramBuilder& b, bool is_wrong) {
         const ValueId y = Softmax(b, b.Parameter(kFloat, {16, 100}));
         return is_wrong ? b.Add(gpu_op::RoundToTf32{}, {y}, kFloat, b.shape(y))
                         : y;
       }},
      {"the low part of a split exponential",
       [](ProgramBuilder& b, bool is_wrong) {
         const ValueId y = b.Map(kExp, {b.Parameter(kFloat, {64, 500})});
         const ValueId high =
             b.Add(gpu_op::RoundToTf32{}, {y}, kFloat, b.shape(y));
         const ValueId low =
             is_wrong ? b.Map(kSub, {high, y}) : b.Map(kSub, {y, high});
         return b.Concat({low, high, high}, 1);
       }},
      {"a float16 mean that is read again",
       [](ProgramBuilder& b, bool is_wrong) {
         const auto rounded = [&](ValueId x) {
           return b.Convert(b.Convert(x, DType::kFloat16), kFloat);
         };
         const ValueId x =
             b.Convert(b.Parameter(DType::kFloat16, {64, 50}), kFloat);
         const ValueId mean = rounded(Mean(b, x, is_wrong ? 40 : 50));
         return b.Convert(b.Map(kSub, {x, mean}), DType::kFloat16);
       }},
      {"a float64 sum with the precision of float32",
       [](ProgramBuilder& b, bool is_wrong) {
         ValueId x = b.Parameter(DType::kFloat64, {8, 100});
         if (is_wrong) x = b.Convert(b.Convert(x, kFloat), DType::kFloat64);
         return b.Reduce(kAdd, x, {1});
       }},
      {"a lookup by integers",
       [](ProgramBuilder& b, bool is_wrong) {
         return LooksUp(b, DType::kInt32, is_wrong);
       }},
      {"a lookup by floats",
       [](ProgramBuilder& b, bool is_wrong) {
         return LooksUp(b, kFloat, is_wrong);
       }},
      {"a comparison of integers",
       [](ProgramBuilder& b, bool is_wrong) {
         const ValueId x = b.Parameter(DType::kInt64, {200});
         const ValueId y = b.Parameter(DType::kInt64, {200});
         return b.Convert(b.Map(is_wrong ? kLessEqual : kLess, {x, y}),
                          DType::kBool);
       }},
  };
  return *cases;
}

class CheckFormTest : public testing::Test {
 protected:
  struct OneKernel {
    GpuProgram program;
    Group group;
    KernelSource source;
    std::shared_ptr<FastForm> form = std::make_shared<FastForm>();
  };

  const OneKernel& Generate(const Build& build, bool is_wrong) {
    ProgramBuilder b;
    const ValueId y = build(b, is_wrong);
    OneKernel& one = kernels_.emplace_back(std::move(b).Finish({{y}}));
    const Schedule schedule =
        ScheduleProgram(one.program, {}, [](const Group&) { return false; });
    EXPECT_EQ(schedule.groups.size(), 1) << one.program.ToString();
    one.group = schedule.groups[0];
    const auto [source, scratch_bytes, counter_bytes] =
        GenerateKernel(one.program, one.group).value();
    one.source = source;
    *one.form = {nullptr, nullptr, source.name, scratch_bytes, counter_bytes};
    return one;
  }

  void CompileAndLoad() {
    GpuStreams& streams = runner_.gpu()->streams();
    std::vector<const KernelSource*> sources;
    for (const OneKernel& one : kernels_) sources.push_back(&one.source);
    const auto binaries = streams.platform().Compile(0, sources);
    auto binary = binaries.begin();
    for (OneKernel& one : kernels_)
      one.form->kernel =
          streams.compute().Load(one.source, binary++->value()).value();
  }

  CheckOutcome Check(const OneKernel& checked, const OneKernel& launched) {
    return CheckForm(*runner_.gpu(), checked.program, checked.group,
                     launched.form)
        .value();
  }

  ProgramRunner runner_;
  std::list<OneKernel> kernels_;
};

TEST_F(CheckFormTest, TellsARightKernelFromANearMiss) {
  for (const auto& [name, build] : Cases()) {
    Generate(build, /*is_wrong=*/false);
    Generate(build, /*is_wrong=*/true);
  }
  CompileAndLoad();
  auto next = kernels_.begin();
  for (const auto& [name, build] : Cases()) {
    const OneKernel& right = *next++;
    const OneKernel& wrong = *next++;
    EXPECT_EQ(Check(right, right), CheckOutcome::kPassed) << name;
    EXPECT_EQ(Check(right, wrong), CheckOutcome::kDisagreed) << name;
  }
  EXPECT_EQ(runner_.gpu()->session_allocator().bytes_in_use(), 0);
}

class OneMapTest : public CheckFormTest {
 protected:
  // The body replaces that of the generated kernel, unless it is empty.
  CheckOutcome CheckMap(ScalarOp op, std::string_view body = "") {
    const OneKernel& one = Generate(
        [op](ProgramBuilder& b, bool) {
          return b.Map(op, {b.Map(kSin, {b.Parameter(kFloat, {64})})});
        },
        false);
    std::string& text = kernels_.back().source.text;
    if (!body.empty())
      text.replace(text.find('{', text.find("__global__")), text.npos, body);
    CompileAndLoad();
    return Check(one, one);
  }
};

TEST_F(OneMapTest, DoesNotPassAKernelWhoseOutputIsAllNan) {
  EXPECT_EQ(CheckMap(kAcosh), CheckOutcome::kInconclusive);
}

TEST_F(OneMapTest, DoesNotTakeAnEarlierChecksOutputForTheKernels) {
  EXPECT_EQ(CheckMap(kNeg), CheckOutcome::kPassed);
  EXPECT_EQ(CheckMap(kNeg, "{}"), CheckOutcome::kDisagreed);
}

TEST_F(OneMapTest, BlamesAKernelThatCrashesTheGpu) {
  EXPECT_EQ(CheckMap(kNeg, "{ if (threadIdx.x == 0) __syncthreads(); }"),
            CheckOutcome::kCrashed);
}

}  // namespace
}  // namespace stepscope
