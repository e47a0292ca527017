// Tensors with more than 2^32 elements are mapped but hardly touched, and only
// the last blocks of their kernels run.

#include <sys/mman.h>

#include <cstring>
#include <functional>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "runtime/devices/gpu/codegen/kernel_testing.h"
#include "runtime/devices/gpu/fusion/schedule_program.h"
#include "runtime/devices/simulated/host_module.h"

namespace stepscope {
namespace {

using enum ScalarOp;
using enum DType;

// Zeros, which take no memory until they are written.
class SparseBuffers {
 public:
  explicit SparseBuffers(const KernelSource& source)
      : sizes_(source.argument_bytes) {
    for (const int64_t size : sizes_) {
      addresses_.push_back(mmap(nullptr, size, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1,
                                0));
      EXPECT_NE(addresses_.back(), MAP_FAILED);
    }
  }
  SparseBuffers(const SparseBuffers&) = delete;
  ~SparseBuffers() {
    for (size_t i = 0; i < sizes_.size(); ++i) munmap(addresses_[i], sizes_[i]);
  }

  absl::Span<void*> addresses() { return absl::MakeSpan(addresses_); }

  template <typename T>
  absl::Span<T> Last(size_t index, int64_t bytes) const {
    char* end = static_cast<char*>(addresses_[index]) + sizes_[index];
    return {reinterpret_cast<T*>(end - bytes), bytes / sizeof(T)};
  }

 private:
  const std::vector<int64_t> sizes_;
  std::vector<void*> addresses_;
};

GeneratedKernel KernelOf(ProgramBuilder builder, ValueId output) {
  return KernelsOf(std::move(builder).Finish({{output}})).at(0);
}

KernelSource LastBlocks(KernelSource source, int64_t blocks) {
  absl::StrReplaceAll(
      {{"blockIdx.x",
        absl::StrCat("(blockIdx.x + ", source.blocks - blocks, "u)")}},
      &source.text);
  source.blocks = blocks;
  return source;
}

// Each makes a program of float32 parameters and one output. Its examples are
// independent, and there are `n` of them.
using Batched = std::function<ValueId(TestProgramBuilder& b, int64_t n)>;
const Batched kPrograms[] = {
    [](auto& b, int64_t n) {
      return b.Map(kMul, {b.Parameter(kFloat32, {n, 31, 33}),
                          b.Parameter(kFloat32, {n, 1, 33})});
    },
    [](auto& b, int64_t n) {
      const ValueId x = b.Parameter(kFloat32, {n, 32, 36});
      return b.Pad(b.Transpose(x, {0, 2, 1}), b.Number(5), {n, 37, 40},
                   {0, 1, 4});
    },
    [](auto& b, int64_t n) {
      const ValueId first = b.Literal((n - 1) * 1031.0, kInt64);
      const ValueId positions = b.Map(kSub, {b.Iota({n, 1031}), first});
      return b.Map(kAdd,
                   {b.Convert(positions, kFloat32), b.Parameter(kFloat32, {})});
    },
    [](auto& b, int64_t n) {
      const ValueId source = b.Parameter(kFloat32, {n, 1, 40, 28});
      const ValueId rows = b.Convert(b.Parameter(kFloat32, {n, 38, 1}), kInt32);
      return b.Add(gpu_op::Gather{{40}}, {source, rows}, kFloat32,
                   {n, 1, 38, 28});
    },
    [](auto& b, int64_t n) {
      const ValueId x = b.Parameter(kFloat32, {n, 9, 116});
      return b.Map(kSub, {x, b.Reduce(kAdd, x, {2})});
    },
    [](auto& b, int64_t n) {
      return b.Reduce(kAdd, b.Parameter(kFloat32, {n, 2, 1036}), {1});
    },
    [](auto& b, int64_t n) {
      const TestWindow window({n, 9, 8, 16}, {{3}, {3}}, 16);
      return b.Add(gpu_op::Convolution{.window = window.axes, .groups = 16},
                   {b.Parameter(kFloat32, window.x),
                    b.Constant(b.WholeNumbers(window.FilterShape(16), 4,
                                              Oddities::kNone))},
                   kFloat32, window.y);
    }};

TEST(WideIndexTest, TheLastExampleOfAHugeBatchIsAsIfItWereAlone) {
  // The two batches have just over 2^31 and 2^32 elements.
  const std::vector<int64_t> batches = {1, 2'100'001, 4'200'001};
  std::vector<GeneratedKernel> huge;
  std::vector<KernelSource> sources;
  for (const Batched& make : kPrograms) {
    for (const int64_t n : batches) {
      TestProgramBuilder b;
      const ValueId output = make(b, n);
      const GeneratedKernel kernel = KernelOf(b, output);
      const int64_t blocks = kernel.source.blocks;
      sources.push_back(
          LastBlocks(kernel.source, n == 1 ? blocks : blocks / n + 3));
      if (n == batches.back()) huge.push_back(kernel);
    }
  }
  ExpectNvrtcCompiles(huge);
  std::vector<const KernelSource*> pointers;
  pointers.reserve(sources.size());
  for (const KernelSource& source : sources) pointers.push_back(&source);
  const auto module = HostModule::Build(pointers, false).value();

  std::vector<float> alone;
  for (size_t i = 0; i < sources.size(); ++i) {
    const std::vector<int64_t>& sizes =
        sources[i - i % batches.size()].argument_bytes;
    SparseBuffers buffers(sources[i]);
    TestProgramBuilder numbers;
    for (size_t input = 0; input + 1 < sizes.size(); ++input) {
      for (float& x : buffers.Last<float>(input, sizes[input]))
        x = static_cast<float>(numbers.Draw(1, 39));
    }
    ASSERT_EQ(module->Run(i, sources[i], buffers.addresses(), 1),
              absl::OkStatus());
    const auto last = buffers.Last<float>(sizes.size() - 1, sizes.back());
    if (i % batches.size() == 0) {
      alone.assign(last.begin(), last.end());
      ASSERT_LT(std::ranges::count(alone, 0), std::ssize(alone) / 2);
    } else {
      EXPECT_TRUE(std::ranges::equal(last, alone)) << sources[i].text;
    }
  }
}

TEST(WideIndexTest, OneBlockOfAHugeSumWalksToItsEnd) {
  constexpr int64_t kLength = (int64_t{1} << 32) + 7;
  TestProgramBuilder b;
  const ValueId positions =
      b.Map(kAdd, {b.Iota({kLength}), b.Parameter(kInt64, {})});
  const ValueId output = b.Reduce(kMaximum, positions, {0});
  const GeneratedKernel kernel = KernelOf(b, output);
  ExpectNvrtcCompiles({kernel});

  const KernelSource source = LastBlocks(kernel.source, 1);
  SparseBuffers buffers(source);
  // The block finds that all others have finished, with zeros as their parts.
  buffers.Last<uint32_t>(3, 4)[0] = kernel.source.blocks - 1;
  ASSERT_EQ(HostModule::Build({&source}, false)
                .value()
                ->Run(0, source, buffers.addresses(), 1),
            absl::OkStatus());
  const int64_t reached = buffers.Last<int64_t>(1, 8)[0];
  EXPECT_LT(reached, kLength);
  EXPECT_GE(reached, kLength - kernel.source.blocks * kernel.source.threads);
}

}  // namespace
}  // namespace stepscope
