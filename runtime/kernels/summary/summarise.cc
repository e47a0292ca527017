#include "runtime/kernels/summary/summarise.h"

#include <algorithm>
#include <cmath>

#include "runtime/formats/summary.h"
#include "runtime/kernels/image/image_encoder.h"
#include "runtime/kernels/math/conversion.h"
#include "runtime/kernels/signal/wav_encoder.h"
#include "runtime/ops/host_values.h"

namespace stepscope {
namespace {

absl::StatusOr<Tensor> RealsAs(const KernelContext& context, int input,
                               DType dtype) {
  if (!kRealTypes.Contains(context.input(input).dtype()))
    return UnsupportedDType(context.input(input).dtype());
  return Converted(context, context.input(input), dtype);
}

// Summarises the first `most` slices of a batch. Their tags are numbered unless
// `most` is 1.
Summarised ForEachOfBatch(
    const Tensor& tag, std::string_view kind, const Tensor& batch, int64_t most,
    absl::FunctionRef<Summarised(const std::string&, const Tensor&)>
        summarise) {
  ASSIGN_OR_RETURN(const std::string base,
                   ScalarOf<std::string>(tag, "the tag"));
  const Shape shape(batch.shape().dims().subspan(1));
  std::string summary;
  for (int64_t i = 0; i < std::min(most, batch.dim(0)); ++i) {
    ASSIGN_OR_RETURN(
        const std::string one,
        summarise(
            absl::StrCat(base, "/", kind, most > 1 ? absl::StrCat("/", i) : ""),
            batch.View(i * shape.num_elements(), shape)));
    summary += one;
  }
  return summary;
}

// Scales the largest value to 255, or if some are negative, zero to 128. A
// pixel that is not finite gets `bad_colour`.
absl::StatusOr<Tensor> ToBytes(const KernelContext& context,
                               const Tensor& image, const Tensor& bad_colour) {
  const int64_t channels = image.dim(2);
  if (bad_colour.dtype() != DType::kUint8 ||
      bad_colour.num_elements() < channels)
    return InvalidArgument("bad_color must have a uint8 for each channel");
  ASSIGN_OR_RETURN(const Tensor floats,
                   Converted(context, image, DType::kFloat32));
  const auto pixel = [&](int64_t first) {
    return floats.values<float>().subspan(first, channels);
  };
  const auto is_finite = [&](int64_t first) {
    return std::ranges::all_of(
        pixel(first), [](float value) { return std::isfinite(value); });
  };
  float low = INFINITY;
  float high = -INFINITY;
  for (int64_t first = 0; first < floats.num_elements(); first += channels) {
    if (!is_finite(first)) continue;
    low = std::min(low, std::ranges::min(pixel(first)));
    high = std::max(high, std::ranges::max(pixel(first)));
  }
  const float largest = low < 0 ? std::max(-low, std::abs(high)) : high;
  const float scale = largest < 1e-6F ? 0 : (low < 0 ? 127.F : 255.F) / largest;
  ASSIGN_OR_RETURN(Tensor bytes,
                   context.AllocateTemporary(DType::kUint8, image.shape()));
  for (int64_t first = 0; first < floats.num_elements(); first += channels) {
    const bool is_good = is_finite(first);
    for (int64_t c = 0; c < channels; ++c)
      bytes.mutable_data<uint8_t>()[first + c] =
          is_good ? static_cast<uint8_t>(
                        std::fma(pixel(first)[c], scale, low < 0 ? 128.F : 0.F))
                  : bad_colour.data<uint8_t>()[c];
  }
  return bytes;
}

}  // namespace

Summarised SummariseScalars(const KernelContext& context,
                            const Attrs& /*attrs*/, int first) {
  const Tensor& tags = context.input(first);
  ASSIGN_OR_RETURN(const Tensor values,
                   RealsAs(context, first + 1, DType::kFloat32));
  if (tags.shape() != values.shape())
    return InvalidArgument("the tags have the shape ", tags.shape(),
                           ", but the values ", values.shape());
  std::string summary;
  for (int64_t i = 0; i < tags.num_elements(); ++i)
    summary +=
        ScalarSummary(tags.data<std::string>()[i], values.data<float>()[i]);
  return summary;
}

Summarised SummariseHistogram(const KernelContext& context,
                              const Attrs& /*attrs*/, int first) {
  ASSIGN_OR_RETURN(const std::string tag,
                   ScalarOf<std::string>(context.input(first), "the tag"));
  ASSIGN_OR_RETURN(const Tensor values,
                   RealsAs(context, first + 1, DType::kFloat64));
  return HistogramSummary(tag, values.values<double>());
}

Summarised SummariseImages(const KernelContext& context, const Attrs& attrs,
                           int first) {
  const Tensor& images = context.input(first + 1);
  if (!(kFloatTypes + Types<uint8_t>()).Contains(images.dtype()))
    return UnsupportedDType(images.dtype());
  if (images.rank() != 4 ||
      (images.dim(3) != 1 && images.dim(3) != 3 && images.dim(3) != 4))
    return InvalidArgument(
        "the images must be [batch, height, width, 1, 3 or 4 channels], not ",
        images.shape());
  ASSIGN_OR_RETURN(const Tensor bad_colour,
                   first + 2 < context.num_inputs()
                       ? context.input(first + 2)
                       : attrs.LiteralOf("bad_color")
                             .ToTensor(context.resources().allocator));
  return ForEachOfBatch(
      context.input(first), "image", images, attrs.Int("max_images"),
      [&](const std::string& tag, const Tensor& image) -> Summarised {
        ASSIGN_OR_RETURN(const Tensor bytes,
                         image.dtype() == DType::kUint8
                             ? image
                             : ToBytes(context, image, bad_colour));
        ASSIGN_OR_RETURN(std::string png, EncodePng(bytes));
        return ImageSummary(tag, image.shape(), std::move(png));
      });
}

Summarised SummariseAudio(const KernelContext& context, const Attrs& attrs,
                          int first) {
  const Tensor& clips = context.input(first + 1);
  ASSIGN_OR_RETURN(
      const float rate,
      first + 2 < context.num_inputs()
          ? ScalarOf<float>(context.input(first + 2), "the sample rate")
          : attrs.Float("sample_rate"));
  if (clips.rank() != 2 && clips.rank() != 3)
    return InvalidArgument(
        "the audio must be [batch, frames] or [batch, frames, channels], not ",
        clips.shape());
  if (!(rate > 0)) return InvalidArgument("the sample rate must be positive");
  return ForEachOfBatch(
      context.input(first), "audio",
      clips.Reshaped(
          {clips.dim(0), clips.dim(1), clips.rank() == 3 ? clips.dim(2) : 1}),
      attrs.Int("max_outputs"),
      [&](const std::string& tag, const Tensor& clip) -> Summarised {
        ASSIGN_OR_RETURN(std::string wav,
                         EncodeWav(clip, std::max(std::lrint(rate), 1L)));
        return AudioSummary(tag, clip.shape(), rate, std::move(wav));
      });
}

}  // namespace stepscope
