// Cuts a window out of each image. Noise fills what lies outside the image.

#include <cmath>

#include "absl/random/random.h"
#include "runtime/ops/composition.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

// The first version always takes the offset for the window's centre.
int64_t Start(float offset, int64_t image_size, int64_t window_size,
              const Attrs& attrs, bool is_first_version) {
  const auto size = static_cast<float>(image_size);
  const bool is_relative = attrs.Bool("normalized");
  const bool is_centred = attrs.Bool("centered");
  if (is_relative) offset *= size;
  if (is_centred)
    offset = (is_first_version || is_relative ? offset / 2 : offset) + size / 2;
  if (is_first_version || (is_relative && is_centred))
    offset -= static_cast<float>(window_size) / 2;
  return static_cast<int64_t>(std::fmax(std::fmin(offset, 1e15F), -1e15F));
}

// Uniform noise spans the image's values. Gaussian noise has the mean and the
// spread of each channel, within that channel's range.
void FillWithNoise(absl::Span<const float> image, int64_t channels,
                   bool is_uniform, absl::Span<float> window) {
  absl::BitGen random;
  const int64_t step = is_uniform ? 1 : channels;
  for (int64_t first = 0; first < step; ++first) {
    float low = INFINITY;
    float high = -INFINITY;
    double sum = 0;
    double squares = 0;
    for (size_t i = first; i < image.size(); i += step) {
      low = std::min(low, image[i]);
      high = std::max(high, image[i]);
      sum += image[i];
      squares += 1.0 * image[i] * image[i];
    }
    const double count = 1.0 * image.size() / step;
    const double mean = sum / count;
    const double spread =
        std::sqrt(std::fmax(squares / count - mean * mean, 0));
    for (size_t i = first; i < window.size(); i += step) {
      const double value =
          is_uniform ? low + (high - low) * absl::Uniform(random, 0.0, 1.0)
                     : mean + spread * absl::Gaussian<double>(random);
      window[i] = std::fmin(std::fmax(static_cast<float>(value), low), high);
    }
  }
}

template <bool kIsFirstVersion>
absl::Status Glimpse(KernelContext& context, const Attrs& attrs) {
  std::string noise = attrs.String("noise");
  if (noise.empty())
    noise = attrs.Bool("uniform_noise") ? "uniform" : "gaussian";
  if (noise != "uniform" &&
      (attrs.Bool("uniform_noise") || (noise != "gaussian" && noise != "zero")))
    return InvalidArgument(
        "noise must be 'uniform', or without uniform_noise 'gaussian' or "
        "'zero'");
  const Tensor& images = context.input(0);
  RETURN_IF_ERROR(CheckRank(images, 4, "the images"));
  RETURN_IF_ERROR(CheckShape(context.input(1).shape(), {2}, "the size"));
  RETURN_IF_ERROR(
      CheckShape(context.input(2).shape(), {images.dim(0), 2}, "the offsets"));
  const int64_t height = context.input(1).data<int32_t>()[0];
  const int64_t width = context.input(1).data<int32_t>()[1];
  if (height < 0 || width < 0)
    return InvalidArgument("the size must not be negative");
  const int64_t channels = images.dim(3);
  ASSIGN_OR_RETURN(
      Tensor * windows,
      context.AllocateOutput(0, DType::kFloat32,
                             {images.dim(0), height, width, channels}));
  std::ranges::fill(windows->mutable_values<float>(), 0);
  for (int64_t i = 0; i < images.dim(0) && windows->num_elements() > 0; ++i) {
    const int64_t each = images.shape().Product(1, 4);
    const auto image = images.values<float>().subspan(i * each, each);
    const auto window = windows->mutable_values<float>().subspan(
        i * height * width * channels, height * width * channels);
    const float* offsets = context.input(2).data<float>() + 2 * i;
    const int64_t top =
        Start(offsets[0], images.dim(1), height, attrs, kIsFirstVersion);
    const int64_t left =
        Start(offsets[1], images.dim(2), width, attrs, kIsFirstVersion);
    const int64_t from = std::max<int64_t>(left, 0);
    const int64_t count = std::min(left + width, images.dim(2)) - from;
    if (noise != "zero" &&
        (count < width || top < 0 || top + height > images.dim(1)))
      FillWithNoise(image, channels, noise == "uniform", window);
    for (int64_t y = std::max<int64_t>(top, 0);
         count > 0 && y < std::min(top + height, images.dim(1)); ++y)
      std::copy_n(&image[(y * images.dim(2) + from) * channels],
                  count * channels,
                  &window[((y - top) * width + from - left) * channels]);
  }
  return absl::OkStatus();
}

const OpRegistration kOps = {
    StatefulOp(
        "ExtractGlimpse",
        "(input: float32, size: int32, offsets: float32) -> (glimpse: float32)",
        "centered: bool = true; normalized: bool = true; uniform_noise: bool = "
        "true; noise: string = 'uniform'",
        WithAttrs<Glimpse<true>>),
    StatefulOp(
        "ExtractGlimpseV2",
        "(input: float32, size: int32, offsets: float32) -> (glimpse: float32)",
        "centered: bool = true; normalized: bool = true; uniform_noise: bool = "
        "true; noise: string = 'uniform'",
        WithAttrs<Glimpse<false>>),
};

}  // namespace
}  // namespace stepscope
