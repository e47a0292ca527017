#include "runtime/kernels/tiled/tiled_convolution.h"

#include <cfloat>
#include <cmath>
#include <numeric>
#include <random>

#include "gtest/gtest.h"
#include "runtime/kernels/math/simd_targets.h"
#include "runtime/kernels/tiled/channel_windows.h"
#include "runtime/kernels/tiled/direct_convolution.h"
#include "runtime/kernels/tiled/squares.h"
#include "runtime/kernels/tiled/winograd.h"
#include "runtime/kernels/tiled/winograd_guard.h"
#include "runtime/ops/op_testing.h"
// After simd_targets.h.
#include "hwy/targets.h"

namespace stepscope {
namespace {

class TiledConvolutionTest : public testing::TestWithParam<int64_t> {
 protected:
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }

  int64_t Between(int64_t low, int64_t high) {
    return std::uniform_int_distribution(low, high)(random_);
  }

  // Draws the padding, and works out the output's size.
  Geometry Complete(Geometry geometry) {
    Sweep& sweep = geometry.sweep;
    geometry.output.batch = geometry.input.batch;
    for (const int axis : {1, 2}) {
      const int64_t reach = (sweep.window[axis] - 1) * sweep.dilation[axis];
      sweep.pad_before[axis] = Between(0, reach);
      sweep.pad_after[axis] =
          std::max(Between(0, reach), reach + 1 - sweep.pad_before[axis] -
                                          geometry.input.size[axis]);
      geometry.output.size[axis] =
          (geometry.input.size[axis] + sweep.pad_before[axis] +
           sweep.pad_after[axis] - reach - 1) /
              sweep.stride[axis] +
          1;
    }
    return geometry;
  }

  Geometry AnyGeometry(int64_t inputs, int64_t outputs, int64_t width = 15) {
    return Complete(
        {{Between(1, 2), inputs, {1, Between(1, 7), Between(1, width)}},
         {0, outputs},
         {{1, Between(1, 3), Between(1, 5)},
          {1, Between(1, 2), Between(1, 3)},
          {1, Between(1, 2), Between(2, 4) / 2}}});
  }

  // Calls `visit(tap, pixel's first element)` for those inside the image.
  template <typename Visit>
  static void UnderWindow(const Geometry& geometry, int64_t pixel,
                          Visit visit) {
    const auto& [input, output, sweep, groups] = geometry;
    for (int64_t tap = 0; tap < sweep.taps(); ++tap) {
      const int64_t y =
          pixel / output.size[2] % output.size[1] * sweep.stride[1] +
          tap / sweep.window[2] * sweep.dilation[1] - sweep.pad_before[1];
      const int64_t x = pixel % output.size[2] * sweep.stride[2] +
                        tap % sweep.window[2] * sweep.dilation[2] -
                        sweep.pad_before[2];
      if (y >= 0 && y < input.size[1] && x >= 0 && x < input.size[2])
        visit(tap,
              ((pixel / output.pixels() * input.size[1] + y) * input.size[2] +
               x) *
                  input.channels);
    }
  }

  static float Expected(const ConvolutionJob& job, int64_t element) {
    const int64_t channel = element % job.geometry.output.channels;
    double sum = 0;
    UnderWindow(
        job.geometry, element / job.geometry.output.channels,
        [&](int64_t tap, int64_t at) {
          const FilterView& filter = job.filter;
          if (job.geometry.groups > 1) {
            sum += job.input[at + channel] *
                   filter.data[tap * job.geometry.groups + channel];
            return;
          }
          for (int64_t i = 0; i < job.geometry.input.channels; ++i)
            sum += job.input[at + i] *
                   filter.data[tap * filter.tap_step + i * filter.input_step +
                               channel * filter.output_step];
        });
    for (int64_t at = channel; const char step : job.epilogue.steps) {
      const double operand = job.epilogue.operands[at];
      sum = step == '+' ? sum + operand
                        : sum * (step == '*' ? operand : 1 / operand);
      at += job.epilogue.operand_stride;
    }
    if (job.epilogue.addend != nullptr) sum += job.epilogue.addend[element];
    float result = std::clamp<float>(sum, job.epilogue.low, job.epilogue.high);
    job.activation.Apply(&result, 1);
    return result;
  }

  // With a random epilogue and layout of the filter.
  template <typename Convolve>
  void ExpectRight(const Geometry& geometry, Convolve convolve) {
    const auto& [in, out, sweep, groups] = geometry;
    const int64_t size = out.batch * out.pixels() * out.channels;
    const int64_t tap = in.channels * out.channels / groups;
    const Tensor input =
        RandomFloats({in.batch * in.pixels() * in.channels}, random_());
    const Tensor filter = RandomFloats({sweep.taps() * tap}, random_());
    Tensor operands = RandomFloats({4 * out.channels}, random_());
    for (float& operand : operands.mutable_values<float>())
      operand = 1 + operand / 8;
    Tensor output = RandomFloats({size}, random_());
    ConvolutionJob job{geometry,
                       input.data<float>(),
                       {filter.data<float>(), tap, out.channels, 1},
                       output.mutable_data<float>()};
    if (groups == 1 && Between(0, 2) == 0)
      job.filter = {filter.data<float>() + (sweep.taps() - 1) * tap, -tap, 1,
                    in.channels};
    constexpr std::array kSteps = {"", "+", "*+", "+*+", "+/+*"};
    job.epilogue = {kSteps[Between(0, 4)], operands.data<float>(),
                    out.channels};
    if (Between(0, 2) == 0) job.epilogue.addend = job.output;
    if (Between(0, 2) == 0)
      std::tie(job.epilogue.low, job.epilogue.high) = std::pair(0.F, 6.F);
    if (Between(0, 2) == 0)
      job.activation = {*ElementFunction::Create(*BindExpression("Neg", {}),
                                                 DType::kFloat32)};
    std::vector<float> want(size);
    for (int64_t i = 0; i < size; ++i) want[i] = Expected(job, i);
    ASSERT_EQ(convolve(job), absl::OkStatus());
    EXPECT_TRUE(TensorsNear(output, Tensor::Vector(want), 3e-5));
  }

  absl::Status RunWithConstantFilter(const ConvolutionJob& job) const {
    // The kernel needs it only to tell one filter from another.
    const Tensor identity = Tensor::Scalar(0.F);
    return TiledConvolution(&identity, /*may_mix_pixels=*/true,
                            std::make_shared<SharedWeights>())
        .Run(job, resources_);
  }

  std::mt19937 random_{1};
  const std::unique_ptr<IntraOpPool> pool_ = *IntraOpPool::Create(3);
  Cancellation cancellation_;
  const StepResources resources_{DefaultAllocator(), *pool_, cancellation_};
};

INSTANTIATE_TEST_SUITE_P(EachTarget, TiledConvolutionTest,
                         testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& info) {
                           return std::string(hwy::TargetName(info.param));
                         });

TEST_P(TiledConvolutionTest, DirectAgreesWithTheDefinition) {
  int widened = 0;
  for (int round = 0; round < 150; ++round) {
    SCOPED_TRACE(round);
    const bool is_narrow = round % 2 == 0;
    ExpectRight(AnyGeometry(Between(1, 9), Between(1, is_narrow ? 5 : 150),
                            is_narrow ? 90 : 15),
                [&](const ConvolutionJob& job) {
                  const int pixels = PixelsAtOnce(job);
                  widened += pixels > 1 ? 1 : 0;
                  return ConvolveDirectly(
                      job, pixels, *PackDirectFilter(job, pixels, resources_),
                      resources_);
                });
  }
  EXPECT_GT(widened, 0);
}

TEST_P(TiledConvolutionTest, ThreadsShareRowsOrPanels) {
  for (const auto& [rows, depth, columns] :
       {std::array<int64_t, 3>{700, 40, 50}, {3, 200, 900}}) {
    ExpectRight(
        {{1, depth, {1, 1, rows}}, {1, columns, {1, 1, rows}}},
        [&](const ConvolutionJob& job) { return RunWithConstantFilter(job); });
  }
}

TEST_P(TiledConvolutionTest, WinogradAgreesWithTheDefinition) {
  for (int round = 0; round < 24; ++round) {
    SCOPED_TRACE(round);
    const int m = round % 2 == 0 ? 2 : 4;
    const int64_t side = round < 4 ? 45 : 9;
    const Geometry geometry =
        Complete({{Between(1, 2),
                   Between(1, round < 4 ? 5 : 35),
                   {1, Between(1, side), side - Between(0, 8)}},
                  {0, Between(1, 80)},
                  {{1, 3, 3}}});
    ExpectRight(geometry, [&](const ConvolutionJob& job) {
      std::vector<int64_t> all(Squares(geometry, m).count());
      std::iota(all.begin(), all.end(), 0);
      return ConvolveByWinograd(job, m, *PackWinogradFilter(job, m, resources_),
                                all, resources_);
    });
  }
}

class GuardTest : public TiledConvolutionTest {
 protected:
  static constexpr int64_t kSide = 16;
  static constexpr int64_t kChannels = 35;

  float* Pixel(int64_t y, int64_t x) {
    return input_.mutable_data<float>() + (y * kSide + x) * kChannels;
  }

  ConvolutionJob Job() {
    const ImageDims dims = {1, kChannels, {1, kSide, kSide}};
    Geometry geometry = {dims, dims, {{1, 3, 3}}};
    geometry.sweep.pad_before = geometry.sweep.pad_after = {0, 1, 1};
    return {geometry,
            input_.data<float>(),
            {filter_.data<float>(), kChannels * kChannels, kChannels, 1},
            output_.mutable_data<float>()};
  }

  // Of the 16 squares of 4 x 4. Also checks each output against its own bound.
  int64_t SafeSquares() {
    ConvolutionJob job = Job();
    job.epilogue.addend = job.output;
    std::ranges::fill(output_.mutable_values<float>(), 0.F);
    const Tensor weighed = *WeighFilter(job, resources_);
    EXPECT_EQ(RunWithConstantFilter(job), absl::OkStatus());
    for (int64_t i = 0; i < output_.num_elements(); ++i) {
      double exact = 0;
      double size = 0;
      UnderWindow(job.geometry, i / kChannels, [&](int64_t tap, int64_t at) {
        for (int64_t c = 0; c < kChannels; ++c) {
          const double term =
              double{job.input[at + c]} *
              job.filter
                  .data[(tap * kChannels + c) * kChannels + i % kChannels];
          exact += term;
          size += std::abs(term);
        }
      });
      if (std::isnan(exact)
              ? std::isnan(job.output[i])
              : std::abs(job.output[i] - exact) <= 32 * FLT_EPSILON * size)
        continue;
      ADD_FAILURE() << "element " << i << " is " << job.output[i] << ", not "
                    << exact;
      break;
    }
    return SuitsWinograd(weighed) ? SortSquares(job, 4, weighed, resources_)
                                        ->safe_squares.num_elements()
                                  : 0;
  }

  Tensor input_ = RandomFloats({kSide * kSide * kChannels}, 1);
  Tensor filter_ = RandomFloats({9 * kChannels * kChannels}, 2);
  Tensor output_ = RandomFloats({kSide * kSide * kChannels}, 3);
};

INSTANTIATE_TEST_SUITE_P(
    EachTarget, GuardTest,
    testing::ValuesIn(hwy::SupportedAndGeneratedTargets()));

TEST_P(GuardTest, ActivationsAreSafeWhateverTheScaleOfAChannel) {
  for (int64_t i = 0; float& value : input_.mutable_values<float>())
    value = std::max(value, 0.F) * (i++ % kChannels == 3 ? 1e6F : 1);
  for (int64_t i = 0; float& weight : filter_.mutable_values<float>())
    weight *= i++ / kChannels % kChannels == 3 ? 1e-6F : 1;
  EXPECT_EQ(SafeSquares(), 16);
}

TEST_P(GuardTest, OnlyTheSquaresAroundASpikeOrANanAreComputedDirectly) {
  Pixel(5, 5)[0] = -1e9F;
  EXPECT_EQ(SafeSquares(), 15);
  Pixel(12, 12)[34] = NAN;
  EXPECT_EQ(SafeSquares(), 11);
}

TEST_P(GuardTest, ABlankRegionIsSafeButNotItsEdge) {
  std::fill(Pixel(5, 0), Pixel(kSide, 0), 0.F);
  EXPECT_EQ(SafeSquares(), 12);
}

TEST_P(GuardTest, AFilterThatIgnoresMostOfItsWindowOrCountsIsNeverSafe) {
  for (float& weight :
       filter_.mutable_values<float>().subspan(kChannels * kChannels))
    weight *= 1e-6F;
  EXPECT_EQ(SafeSquares(), 0);
  std::ranges::fill(filter_.mutable_values<float>(), 1.F);
  EXPECT_EQ(SafeSquares(), 0);
}

TEST_P(TiledConvolutionTest, WinogradIsChosenForManyChannelsAndPixels) {
  const auto square = [](int64_t side, int64_t channels, int64_t stride = 1) {
    const ImageDims dims = {1, channels, {1, side, side}};
    return WinogradSquare({dims, dims, {{1, 3, 3}, {1, stride, stride}}});
  };
  EXPECT_EQ(square(56, 64), 4);
  EXPECT_EQ(square(7, 512), 2);
  EXPECT_EQ(square(2, 512), 0);
  EXPECT_EQ(square(56, 8), 0);
  EXPECT_EQ(square(56, 64, 2), 0);
}

TEST_P(TiledConvolutionTest, DepthwiseAndMaximaAgreeWithTheDefinition) {
  for (int round = 0; round < 100; ++round) {
    SCOPED_TRACE(round);
    const int64_t channels = Between(2, 40);
    Geometry geometry = AnyGeometry(channels, channels, 30);
    geometry.groups = channels;
    ExpectRight(geometry, [&](const ConvolutionJob& job) {
      return RunWithConstantFilter(job);
    });

    Tensor input = RandomFloats(
        {geometry.input.batch * geometry.input.pixels() * channels}, round);
    input.mutable_data<float>()[0] = NAN;
    std::vector<float> want(
        geometry.output.batch * geometry.output.pixels() * channels,
        std::numeric_limits<float>::lowest());
    std::vector<float> got(want.size());
    for (int64_t i = 0; i < std::ssize(want); ++i)
      UnderWindow(geometry, i / channels, [&](int64_t /*tap*/, int64_t at) {
        want[i] = std::fmax(want[i], input.data<float>()[at + i % channels]);
      });
    SlideWindows({.geometry = geometry,
                  .input = input.data<float>(),
                  .output = got.data()},
                 *pool_);
    EXPECT_EQ(got, want);
  }
}

TEST_P(TiledConvolutionTest, ANanPassesTheClampAndStaysInItsWindows) {
  std::vector<float> input(64, 1);
  input[20] = NAN;
  const std::vector<float> filter = {1, 2, 4};
  std::vector<float> output(62);
  const ConvolutionJob job{
      {{1, 1, {1, 1, 64}}, {1, 1, {1, 1, 62}}, {{1, 1, 3}}},
      input.data(),
      {filter.data(), 1, 1, 1},
      output.data(),
      {.low = 0, .high = 6}};
  ASSERT_GT(PixelsAtOnce(job), 1);
  ASSERT_EQ(RunWithConstantFilter(job), absl::OkStatus());
  std::vector<float> want(62, 6);
  std::fill_n(want.begin() + 18, 3, NAN);
  EXPECT_TRUE(TensorsNear(Tensor::Vector(output), Tensor::Vector(want)));
}

}  // namespace
}  // namespace stepscope
