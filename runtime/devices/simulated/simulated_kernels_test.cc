#include <cmath>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "runtime/devices/simulated/bare_gpu.h"
#include "runtime/devices/simulated/simulated_platform.h"

namespace stepscope {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsNan;
using Compiler = SimulatedMachine::Compiler;
using KernelFault = SimulatedMachine::KernelFault;

constexpr int kCount = 128;

// The kernel reads `x` and writes `y`, in two blocks of 64 threads.
KernelSource Kernel(std::string_view body) {
  return {.name = "k",
          .text = absl::StrCat(
              "__device__ __forceinline__ float twice(float v) { return 2 * v; "
              "}\nextern \"C\" __global__ void __launch_bounds__(64) k(const "
              "float* x, float* y) {\nconst unsigned t = threadIdx.x, i = "
              "blockIdx.x * blockDim.x + t;\n",
              body, "}"),
          .blocks = 2,
          .threads = 64,
          .argument_bytes = {4 * kCount, 4 * kCount}};
}

struct Kernels {
  KernelSource twice = Kernel("y[i] = twice(x[i]);");
  KernelSource block_sum = Kernel(R"(
    __shared__ float sums[2];
    float sum = x[i];
    for (int d = 16; d > 0; d /= 2) sum += __shfl_xor_sync(~0u, sum, d);
    if (t % 32 == 0) sums[t / 32] = sum;
    __syncthreads();
    y[i] = sums[0] + sums[1];)");
  KernelSource shuffles = Kernel(R"(
    y[i] = 1000 * __shfl_down_sync(~0u, x[i], 1, 4) + __shfl_sync(~0u, t, 5);)");
  KernelSource no_barrier = Kernel(R"(
    __shared__ float all[64];
    all[t] = x[i];
    __syncwarp();
    y[i] = all[63 - t];)");
  KernelSource arithmetic = Kernel(R"(
    y[i] = i == 0 ? x[0] * 1.0f : i == 1 ? x[1] * x[1] - x[2] : (_Float16)expf(x[3]);)");
  KernelSource lost_barrier = Kernel("if (t != 3) __syncthreads();");
  KernelSource split_barrier =
      Kernel("if (t < 32) __syncthreads(); else __syncthreads();");
  KernelSource lost_shuffle =
      Kernel("if (t != 3) y[i] = __shfl_xor_sync(~0u, x[i], 1);");
  KernelSource misaligned =
      Kernel("float4 v = *(const float4*)(x + 2); y[i] = v.x;");
  KernelSource misaligned_store = Kernel(R"(
    struct alignas(8) Pair { float at[2]; };
    __shared__ __align__(16) float all[4];
    *(Pair*)(all + 1) = Pair{{1, 2}};)");
  KernelSource past_the_end = Kernel("y[i] = x[i + 1];");
  KernelSource past_shared = Kernel(R"(
    __shared__ float a[64], b[64];
    float* p = a; p[t + 1] = b[t] = 1;)");
  KernelSource overflow = Kernel("y[i] = int(i) * 0x7fffffff;");
  KernelSource reads_its_write = Kernel("y[i] = 7; y[i] = x[i] + 1;");
};

class KernelsTest : public testing::Test {
 protected:
  // All the kernels are built together, once in the process.
  void Start(Compiler compiler) {
    machine_->compiler = compiler;
    machine_->has_virtual_clock = true;
    std::vector<float> counting(kCount);
    std::iota(counting.begin(), counting.end(), 0);
    x_ = gpu_.Upload(counting);
    y_ = gpu_.Upload(counting);
    const Kernels& k = kernels_;
    for (const auto& binary : gpu_.platform().Compile(
             0,
             {&k.twice, &k.block_sum, &k.shuffles, &k.no_barrier, &k.arithmetic,
              &k.lost_barrier, &k.split_barrier, &k.lost_shuffle, &k.misaligned,
              &k.misaligned_store, &k.past_the_end, &k.past_shared, &k.overflow,
              &k.reads_its_write}))
      ABSL_CHECK_OK(binary);
    EXPECT_LE(machine_->compiler_runs, 1);
  }

  std::vector<float> Output(const KernelSource& source) {
    EXPECT_EQ(gpu_.Run(source, {x_, y_}), absl::OkStatus());
    return gpu_.Download(y_, kCount);
  }

  std::string Failure(const KernelSource& source) {
    return std::string(gpu_.Run(source, {x_, y_}).message());
  }

  int64_t Nanos(const KernelSource& source) {
    const auto start = gpu_.stream().Mark(/*timed=*/true).value();
    Output(source);
    const auto end = gpu_.stream().Mark(/*timed=*/true).value();
    EXPECT_EQ(end->WaitUntilReached(), absl::OkStatus());
    return end->NanosSince(*start).value();
  }

  const Kernels kernels_;
  const std::shared_ptr<SimulatedMachine> machine_ =
      std::make_shared<SimulatedMachine>();
  BareGpu gpu_{NewSimulatedPlatform(machine_)};
  float* x_ = nullptr;
  float* y_ = nullptr;
};

class ShimTest : public KernelsTest,
                 public testing::WithParamInterface<Compiler> {
  void SetUp() override { Start(GetParam()); }
};

INSTANTIATE_TEST_SUITE_P(Compilers, ShimTest,
                         testing::Values(Compiler::kHost,
                                         Compiler::kSanitized));

TEST_P(ShimTest, RunsEveryThreadOfEveryBlock) {
  const std::vector<float> y = Output(kernels_.twice);
  for (int i = 0; i < kCount; ++i) EXPECT_EQ(y[i], 2 * i);
}

TEST_P(ShimTest, SumsThroughShufflesAndSharedMemory) {
  const std::vector<float> y = Output(kernels_.block_sum);
  for (int i = 0; i < kCount; ++i) EXPECT_EQ(y[i], i < 64 ? 2016 : 6112);
}

TEST_P(ShimTest, ShufflesStayInTheirGroups) {
  const std::vector<float> y = Output(kernels_.shuffles);
  for (int i = 0; i < kCount; ++i)
    EXPECT_EQ(y[i], 1000 * (i % 4 == 3 ? i : i + 1) + (i & 32) + 5);
}

TEST_P(ShimTest, AMissingBarrierReadsPoisonInEveryBlock) {
  EXPECT_EQ(std::ranges::count_if(Output(kernels_.no_barrier),
                                  [](float y) { return std::isnan(y); }),
            kCount / 2);
}

TEST_P(ShimTest, FlushesDenormalsAndDoesNotContract) {
  std::vector<float> x(kCount);
  x[0] = 1e-40F;
  x[1] = 1 + 0x1p-12F;
  x[2] = 1 + 0x1p-11F;
  x_ = gpu_.Upload(x);
  EXPECT_THAT(absl::MakeConstSpan(Output(kernels_.arithmetic)).first(3),
              ElementsAre(0, 0, 1));
}

TEST_P(ShimTest, AliasedArgumentsStayAliased) {
  x_ = y_;
  EXPECT_THAT(Output(kernels_.reads_its_write), Each(8));
}

TEST_P(ShimTest, FailsIfAThreadSkipsABarrier) {
  EXPECT_THAT(Failure(kernels_.lost_barrier), HasSubstr("__syncthreads"));
}

TEST_P(ShimTest, FailsIfWarpsWaitAtDifferentBarriers) {
  EXPECT_THAT(Failure(kernels_.split_barrier), HasSubstr("__syncthreads"));
}

TEST_P(ShimTest, FailsIfAThreadSkipsAShuffle) {
  EXPECT_THAT(Failure(kernels_.lost_shuffle), HasSubstr("shuffle"));
}

TEST_P(ShimTest, FailsOnAMisalignedVector) {
  EXPECT_THAT(Failure(kernels_.misaligned), HasSubstr("misaligned"));
  EXPECT_FALSE(gpu_.platform().lasting_fault().ok());
}

TEST_P(ShimTest, FailsOnAMisalignedStoreOfTheTextsOwnType) {
  EXPECT_THAT(Failure(kernels_.misaligned_store), HasSubstr("misaligned"));
}

TEST_F(KernelsTest, AsanSeesPastAnArgumentThatLiesInALargerBlock) {
  Start(Compiler::kSanitized);
  x_ = gpu_.Upload(std::vector<float>(2 * size_t{kCount}));
  EXPECT_THAT(Failure(kernels_.past_the_end),
              HasSubstr("heap-buffer-overflow"));
}

TEST_F(KernelsTest, AsanSeesPastASharedArray) {
  Start(Compiler::kSanitized);
  EXPECT_THAT(Failure(kernels_.past_shared),
              HasSubstr("global-buffer-overflow"));
}

TEST_F(KernelsTest, UbsanSeesAnOverflow) {
  Start(Compiler::kSanitized);
  EXPECT_THAT(Failure(kernels_.overflow), HasSubstr("integer overflow"));
}

TEST_F(KernelsTest, HasNoCompilerUnlessAsked) {
  EXPECT_TRUE(absl::IsUnimplemented(gpu_.Compile(kernels_.twice).status()));
}

TEST_F(KernelsTest, AnErrorFailsOnlyItsOwnSource) {
  Start(Compiler::kHost);
  const KernelSource good = Kernel("y[i] = 3;");
  const KernelSource bad = Kernel("y[i] = unknown;");
  const auto binaries = gpu_.platform().Compile(0, {&bad, &good});
  EXPECT_THAT(binaries[0].status().message(), HasSubstr("'unknown'"));
  EXPECT_THAT(Output(good), Each(3));
}

TEST_F(KernelsTest, LoadsBinariesThatThisProcessDidNotBuild) {
  const KernelSource four = Kernel("y[i] = 4;");
  const KernelSource five = Kernel("y[i] = 5;");
  const auto dry = std::make_shared<SimulatedMachine>();
  dry->is_dry = true;
  const auto binaries = NewSimulatedPlatform(dry)->Compile(0, {&four, &five});
  Start(Compiler::kHost);
  EXPECT_FALSE(gpu_.stream().Load(four, *binaries[1]).ok());
  machine_->compiler_runs = 0;
  const auto first = gpu_.stream().Load(four, *binaries[0]).value();
  const auto second = gpu_.stream().Load(five, *binaries[1]).value();
  for (const auto& [kernel, value] : {std::pair(first, 4), {second, 5}}) {
    ABSL_CHECK_OK(gpu_.stream().Launch({"k", KernelRun{kernel, {x_, y_}}}));
    EXPECT_THAT(gpu_.Download(y_, kCount), Each(value));
  }
  EXPECT_EQ(machine_->compiler_runs, 1);
}

TEST_F(KernelsTest, RefusesArgumentsThatBreakTheSourcesPromises) {
  Start(Compiler::kHost);
  const float* large = gpu_.Upload(std::vector<float>(2 * size_t{kCount}));
  EXPECT_FALSE(gpu_.Run(kernels_.twice, {x_}).ok());
  EXPECT_FALSE(gpu_.Run(kernels_.twice, {x_ + 4, y_}).ok());
  EXPECT_FALSE(gpu_.Run(kernels_.twice, {large + 1, y_}).ok());
  EXPECT_TRUE(gpu_.Run(kernels_.twice, {large + 4, y_}).ok());
}

TEST_F(KernelsTest, PlantsFaultsInTheChosenKernels) {
  Start(Compiler::kHost);
  machine_->faulty_text = "twice(x[i])";
  const KernelSource& twice = kernels_.twice;
  const std::string binary = gpu_.Compile(twice).value();
  machine_->kernel_fault = KernelFault::kUncompilable;
  EXPECT_FALSE(gpu_.Compile(twice).ok());
  EXPECT_TRUE(gpu_.Compile(kernels_.block_sum).ok());
  machine_->kernel_fault = KernelFault::kUnloadable;
  EXPECT_FALSE(gpu_.stream().Load(twice, binary).ok());
  machine_->kernel_fault = KernelFault::kWrong;
  EXPECT_GT(Output(twice)[0], 1);
  machine_->kernel_fault = KernelFault::kSlow;
  EXPECT_EQ(Nanos(twice), 100'000'000);
  EXPECT_EQ(Nanos(kernels_.block_sum), 4'000);
  x_ = gpu_.Upload(std::vector<float>(kCount, NAN));
  EXPECT_THAT(Output(twice), Each(IsNan()));
  machine_->kernel_fault = KernelFault::kLosesNan;
  EXPECT_THAT(Output(twice), Each(0));
}

TEST(DryMachineTest, CountsEverythingAndComputesNothing) {
  const auto machine = std::make_shared<SimulatedMachine>();
  machine->is_dry = true;
  BareGpu gpu(NewSimulatedPlatform(machine));
  const auto source = gpu.platform().NewSource(0, MemoryKind::kDevice);
  EXPECT_TRUE(source->Take(size_t{70} << 30).ok());
  EXPECT_FALSE(source->Take(size_t{11} << 30).ok());
  const float* y = gpu.Upload(std::vector<float>(kCount, 1));
  EXPECT_TRUE(gpu.Run(Kernel("not even C++"), {y, y}).ok());
  EXPECT_THAT(gpu.Download(y, kCount), Each(0));
  EXPECT_EQ(machine->launches, 1);
  EXPECT_EQ(machine->compiler_runs, 0);
}

}  // namespace
}  // namespace stepscope
