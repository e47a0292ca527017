// What makes a kernel fast and can be seen without a GPU, for the layers of
// real networks at their real sizes.

#include <functional>

#include "absl/strings/str_split.h"
#include "runtime/devices/cuda/nvrtc_compiler.h"
#include "runtime/devices/gpu/codegen/kernel_testing.h"

namespace stepscope {
namespace {

using enum ScalarOp;
using enum DType;
using enum gpu_op::Convolution::Result;

// NVRTC does not know this capability, so it gives PTX.

// NVRTC does not know this capability, so it gives the PTX of the one below.
constexpr int kJustAboveH100 = 91;

class Layers : public TestProgramBuilder {
 public:
  ValueId In(const Shape& shape) { return Parameter(kFloat32, shape); }
  ValueId Weights(const Shape& shape) {
    return Constant(WholeNumbers(shape, 9, Oddities::kNone));
  }
  ValueId Swish(ValueId x) { return Map(kMul, {x, Map(kSigmoid, {x})}); }
  ValueId Affine(ValueId x) {
    const Shape channels = {shape(x).back()};
    return Map(kAdd, {Map(kMul, {x, Weights(channels)}), Weights(channels)});
  }
  ValueId Mean(ValueId x, const Dims& axes) {
    return Map(kDiv, {Reduce(kAdd, x, axes), Number(77)});
  }
  ValueId Depthwise(gpu_op::Convolution::Result result, const Shape& x,
                    gpu_op::WindowAxis axis) {
    const TestWindow window(x, {axis, axis}, x.back());
    const Shape filter = window.FilterShape(x.back());
    return Add(gpu_op::Convolution{result, window.axes, x.back()},
               {result == kX ? Weights(filter) : In(x),
                result == kY ? Weights(filter) : In(window.y)},
               kFloat32,
               result == kY   ? window.y
               : result == kX ? x
                              : filter);
  }
  ValueId Softmax(ValueId x) {
    const ValueId e = Map(kExp, {Map(kSub, {x, Reduce(kMaximum, x, {1})})});
    return Map(kDiv, {e, Reduce(kAdd, e, {1})});
  }
  ValueId LayerNorm(ValueId x) {
    const ValueId centred = Map(kSub, {x, Mean(x, {1})});
    const ValueId variance = Mean(Map(kMul, {centred, centred}), {1});
    return Affine(Map(kDiv, {centred, Map(kSqrt, {variance})}));
  }
};

struct Layer {
  std::string name;
  std::function<ValueId(Layers& b, int64_t batch)> make;
};

const Layer kLayers[] = {
    {"swish",
     [](Layers& b, int64_t n) {
       return b.Swish(b.Affine(b.In({n, 56, 56, 144})));
     }},
    {"excite",
     [](Layers& b, int64_t n) {
       return b.Map(kMul, {b.In({n, 14, 14, 672}), b.In({n, 1, 1, 672})});
     }},
    {"squeeze",
     [](Layers& b, int64_t n) {
       return b.Mean(b.In({n, 56, 56, 144}), {1, 2});
     }},
    {"depthwise_3x3",
     [](Layers& b, int64_t n) {
       return b.Swish(b.Affine(b.Depthwise(kY, {n, 56, 56, 144}, {3})));
     }},
    {"depthwise_3x3_strided",
     [](Layers& b, int64_t n) {
       return b.Affine(b.Depthwise(kY, {n, 112, 112, 96}, {3, 2}));
     }},
    {"depthwise_5x5",
     [](Layers& b, int64_t n) {
       return b.Swish(b.Affine(b.Depthwise(kY, {n, 14, 14, 672}, {5})));
     }},
    {"depthwise_5x5_strided",
     [](Layers& b, int64_t n) {
       return b.Swish(b.Affine(b.Depthwise(kY, {n, 28, 28, 672}, {5, 2})));
     }},
    {"depthwise_image_gradient",
     [](Layers& b, int64_t n) {
       return b.Depthwise(kX, {n, 56, 56, 144}, {3, 2});
     }},
    {"depthwise_filter_gradient",
     [](Layers& b, int64_t n) {
       return b.Depthwise(kW, {n, 56, 56, 144}, {3});
     }},
    {"max_pool",
     [](Layers& b, int64_t n) {
       const TestWindow window({n, 112, 112, 64}, {{3, 2}, {3, 2}}, 64);
       return b.Add(gpu_op::Pool{.window = window.axes}, {b.In(window.x)},
                    kFloat32, window.y);
     }},
    {"max_pool_gradient",
     [](Layers& b, int64_t n) {
       const TestWindow window({n, 112, 112, 64}, {{3, 2}, {3, 2}}, 64);
       return b.Add(gpu_op::Pool{gpu_op::Pool::Kind::kMaxGradient, window.axes},
                    {b.In(window.x), b.In(window.y)}, kFloat32, window.x);
     }},
    {"batch_norm_sums",
     [](Layers& b, int64_t n) {
       const ValueId dy = b.In({n * 3136, 256});
       return b.Map(kAdd, {b.Mean(dy, {0}),
                           b.Mean(b.Map(kMul, {dy, b.In(b.shape(dy))}), {0})});
     }},
    {"softmax",
     [](Layers& b, int64_t n) { return b.Softmax(b.In({n * 6144, 512})); }},
    {"softmax_float16",
     [](Layers& b, int64_t n) {
       const ValueId x = b.Parameter(kFloat16, {n * 1536, 128});
       return b.Convert(b.Softmax(b.Convert(x, kFloat32)), kFloat16);
     }},
    {"layer_norm",
     [](Layers& b, int64_t n) {
       return b.LayerNorm(
           b.Map(kAdd, {b.In({n * 512, 768}), b.In({n * 512, 768})}));
     }},
    {"transpose",
     [](Layers& b, int64_t n) {
       return b.Transpose(b.In({n, 3136, 64}), {0, 2, 1});
     }},
    {"embedding",
     [](Layers& b, int64_t n) {
       return b.GatherRows(b.In({30522, 768}), b.Parameter(kInt32, {n * 512}));
     }},
    {"split_for_matmul",
     [](Layers& b, int64_t n) {
       return b.Map(kAdd, {b.MatMul(b.In({n * 3136, 64}), b.Weights({64, 256})),
                           b.Weights({256})});
     }},
};

int CountOf(std::string_view text, std::string_view part) {
  return static_cast<int>(
             std::vector<std::string_view>(absl::StrSplit(text, part)).size()) -
         1;
}

// The layer's own kernel comes before any that flushes its result.
GeneratedKernel KernelOf(const Layer& layer, int64_t batch) {
  Layers b;
  return KernelsOf(b.Take({{layer.make(b, batch)}}).program).at(0);
}

std::string PtxOf(const GeneratedKernel& kernel) {
  return CompileWithNvrtc({&kernel.source}, kJustAboveH100)[0].value().binary;
}

TEST(NetworkKernelsTest, EvenOneExampleGivesMostMultiprocessorsABlock) {
  for (const Layer& layer : kLayers) {
    EXPECT_GE(KernelOf(layer, 1).source.blocks, 120) << layer.name;
    EXPECT_GE(KernelOf(layer, 32).source.blocks, 4 * 132) << layer.name;
  }
}

TEST(NetworkKernelsTest, AccessesAreVectorsAndIndicesNeedNoDivision) {
  if (!DescribeNvrtc().ok()) GTEST_SKIP() << DescribeNvrtc().status();
  for (const Layer& layer : kLayers) {
    SCOPED_TRACE(layer.name);
    const GeneratedKernel kernel = KernelOf(layer, 32);
    ExpectNvrtcCompiles({KernelOf(layer, 1), kernel});
    const std::string ptx = PtxOf(kernel);
    EXPECT_EQ(CountOf(ptx, ".maxntid"), 1);
    for (const char* slow :
         {".local", "div.s", "div.u", "rem.", "ld.global.f32",
          "ld.global.nc.f32", "ld.global.nc.u16", "ld.f32", "ld.v4"})
      EXPECT_EQ(CountOf(ptx, slow), 0) << slow;
    // A sum of columns writes only its few results.
    if (kernel.counter_bytes == 0)
      EXPECT_EQ(CountOf(ptx, "st.global.v4"), CountOf(ptx, "st.global"));
  }
}

TEST(NetworkKernelsTest, NeighbouringWindowsShareTheirLoads) {
  Layers b;
  const ValueId y = b.Depthwise(kY, {32, 14, 14, 672}, {5});
  const std::string text = KernelsOf(b.Take({{y}}).program).at(0).source.text;
  // Alone, each four products would need two loads.
  EXPECT_GE(CountOf(text, "fmaf("), 8 * CountOf(text, "*(const Pack<"));
}

TEST(NetworkKernelsTest, TheThreePartsOfASplitOperandComeFromOneLoad) {
  const std::string text = KernelOf(*std::rbegin(kLayers), 32).source.text;
  EXPECT_EQ(CountOf(text, "*(const Pack<"), 1);
  EXPECT_EQ(CountOf(text, "*(Pack<"), 3);
}

TEST(NetworkKernelsTest, TheUpdatesOfManyVariablesShareTheirText) {
  Layers b;
  std::vector<ProgramOutput> outputs;
  for (int i = 0; i < 100; ++i) {
    const ValueId weights = b.In({101 * (i + 1)});
    const ValueId step = b.Map(kSqrt, {b.In(b.shape(weights))});
    outputs.push_back({b.Map(kSub, {weights, step}), 2 * i});
  }
  const std::vector<GeneratedKernel> kernels =
      KernelsOf(b.Take(outputs).program);
  ASSERT_EQ(kernels.size(), 1);
  // One routine takes four elements, and another takes one.
  EXPECT_EQ(CountOf(kernels[0].source.text, "sqrtf("), 5);
  ExpectNvrtcCompiles(kernels);
}

}  // namespace
}  // namespace stepscope
