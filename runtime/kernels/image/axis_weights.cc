#include "runtime/kernels/image/axis_weights.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "absl/strings/ascii.h"
#include "runtime/kernels/math/axis_view.h"
#include "runtime/kernels/math/element.h"

namespace stepscope {
namespace {

template <int kRadius>
float Lanczos(float x) {
  if (x > kRadius) return 0;
  if (x <= 1e-3F) return 1;
  const float angle = std::numbers::pi_v<float> * x;
  return kRadius * std::sin(angle) * std::sin(angle / kRadius) /
         (angle * angle);
}

float Gaussian(float x) { return x < 1.5F ? std::exp(-2 * x * x) : 0; }

float Box(float x) {
  if (x == 0.5F) return 0.5F;
  return x < 0.5F ? 1 : 0;
}

float Triangle(float x) { return std::max(1 - x, 0.F); }

// Keys's cubic, whose slope at a distance of 1 is `a`.
double Cubic(double x, double a) {
  if (x >= 2) return 0;
  if (x > 1) return a * (((x - 5) * x + 8) * x - 4);
  return ((a + 2) * x - (a + 3)) * x * x + 1;
}

float KeysCubic(float x) { return static_cast<float>(Cubic(x, -0.5)); }

float MitchellCubic(float x) {
  if (x >= 2) return 0;
  if (x >= 1) return (((-7 * x + 36) * x - 60) * x + 32) / 18;
  return ((21 * x - 36) * x * x + 16) / 18;
}

constexpr std::array<std::pair<std::string_view, SamplingFilter>, 8> kFilters =
    {{
        {"lanczos1", {1, Lanczos<1>}},
        {"lanczos3", {3, Lanczos<3>}},
        {"lanczos5", {5, Lanczos<5>}},
        {"gaussian", {1.5, Gaussian}},
        {"box", {1, Box}},
        {"triangle", {1, Triangle}},
        {"keyscubic", {2, KeysCubic}},
        {"mitchellcubic", {2, MitchellCubic}},
    }};

}  // namespace

absl::StatusOr<SamplingFilter> SamplingFilter::Find(std::string_view name) {
  const std::string lower = absl::AsciiStrToLower(name);
  for (const auto& [known, filter] : kFilters) {
    if (known == lower) return filter;
  }
  return InvalidArgument("there is no kernel_type '", name, "'");
}

absl::Status AxisWeights::SetNearest(const ResizeGrid& grid) {
  for (int64_t i = 0; i < to_; ++i)
    RETURN_IF_ERROR(Add(grid.Nearest(i, from_, to_).low, i, 1));
  return absl::OkStatus();
}

absl::Status AxisWeights::SetLinear(const ResizeGrid& grid) {
  for (int64_t i = 0; i < to_; ++i) {
    const Tap tap = grid.Linear(i, from_, to_);
    RETURN_IF_ERROR(Add(tap.low, i, 1 - tap.weight));
    RETURN_IF_ERROR(Add(tap.high, i, tap.weight));
  }
  return absl::OkStatus();
}

// With half-pixel centres, what lies outside the image does not count.
absl::Status AxisWeights::SetCubic(const ResizeGrid& grid) {
  // TensorFlow rounds a position to this fraction of a pixel.
  constexpr float kSteps = 1024;
  for (int64_t i = 0; i < to_; ++i) {
    const float position = grid.Position(i, from_, to_);
    const float floor = std::floor(position);
    const float fraction = std::rint((position - floor) * kSteps) / kSteps;
    const int64_t first = terms_.size();
    for (int tap = -1; tap <= 2; ++tap) {
      const int64_t source = static_cast<int64_t>(floor) + tap;
      if (grid.half_pixel_centers && (source < 0 || source >= from_)) continue;
      const double weight = Cubic(std::abs(static_cast<float>(tap) - fraction),
                                  grid.half_pixel_centers ? -0.5 : -0.75);
      RETURN_IF_ERROR(Add(source, i, static_cast<float>(weight)));
    }
    if (grid.half_pixel_centers) Normalise(first);
  }
  return absl::OkStatus();
}

absl::Status AxisWeights::SetArea(const ResizeGrid& grid) {
  const float scale = grid.Scale(from_, to_);
  for (int64_t i = 0; i < to_; ++i) {
    const float begin = static_cast<float>(i) * scale;
    const float end = static_cast<float>(i + 1) * scale;
    for (auto source = static_cast<int64_t>(begin);
         static_cast<double>(source) < end; ++source) {
      const auto edge = static_cast<float>(source);
      const bool covers_all = edge < begin && edge + 1 > end;
      RETURN_IF_ERROR(
          Add(source, i,
              covers_all
                  ? 1
                  : (std::min(edge + 1, end) - std::max(edge, begin)) / scale));
    }
  }
  return absl::OkStatus();
}

absl::Status AxisWeights::SetFiltered(const SamplingFilter& filter, float scale,
                                      float translation, bool antialias) {
  if (!(scale > 0))
    return InvalidArgument("the scale must be positive, not ", scale);
  const float step = 1 / scale;
  const float stretch = antialias ? std::max(step, 1.F) : 1;
  const float reach = filter.radius * stretch;
  const auto pixel = [&](float position) {
    return static_cast<int64_t>(
        std::clamp<double>(position, 0, static_cast<double>(from_ - 1)));
  };
  for (int64_t i = 0; i < to_; ++i) {
    const float centre =
        std::fma(static_cast<float>(i) + 0.5F, step, -step * translation);
    if (!(centre >= 0) || centre > static_cast<float>(from_)) continue;
    const int64_t first = terms_.size();
    const int64_t last = pixel(std::floor(centre + reach - 0.5F));
    for (int64_t source = pixel(std::ceil(centre - reach - 0.5F));
         source <= last; ++source) {
      const float distance =
          (static_cast<float>(source) + 0.5F - centre) * (1 / stretch);
      RETURN_IF_ERROR(Add(source, i, filter.weight(std::abs(distance))));
    }
    Normalise(first);
  }
  return absl::OkStatus();
}

absl::StatusOr<Tensor> AxisWeights::Apply(const KernelContext& context,
                                          const Tensor& x, int axis,
                                          bool backwards) const {
  Shape shape = x.shape();
  shape[axis] = backwards ? from_ : to_;
  ASSIGN_OR_RETURN(Tensor y, context.AllocateTemporary(x.dtype(), shape));
  std::fill_n(y.mutable_bytes(), y.num_bytes(), std::byte{0});
  const AxisView view = AxisView::Of(x.shape(), axis);
  const double cycles_each =
      static_cast<double>(terms_.size()) / static_cast<double>(view.length);
  RETURN_IF_ERROR(VisitDType(kWideFloats, x.dtype(), [&]<typename T>() {
    ForEachBand(context.pool(), view, cycles_each,
                [&](int64_t matrix, int64_t column, int64_t width) {
                  const T* from =
                      x.data<T>() + matrix * view.length * view.inner + column;
                  T* to = y.mutable_data<T>() +
                          matrix * shape[axis] * view.inner + column;
                  for (const auto [source, target, weight] : terms_) {
                    const T* in =
                        from + (backwards ? target : source) * view.inner;
                    T* out = to + (backwards ? source : target) * view.inner;
                    for (int64_t i = 0; i < width; ++i)
                      out[i] += weight * in[i];
                  }
                });
    return absl::OkStatus();
  }));
  return y;
}

absl::Status AxisWeights::Add(int64_t source, int64_t target, float weight) {
  RETURN_IF_ERROR(terms_.GrowTo(terms_.size() + 1));
  terms_[terms_.size() - 1] = {
      static_cast<int32_t>(std::clamp<int64_t>(source, 0, from_ - 1)),
      static_cast<int32_t>(target), weight};
  return absl::OkStatus();
}

void AxisWeights::Normalise(int64_t first) {
  float total = 0;
  for (int64_t i = first; i < terms_.size(); ++i) total += terms_[i].weight;
  const float factor =
      std::abs(total) >= 1000 * std::numeric_limits<float>::min() ? 1 / total
                                                                  : 0;
  for (int64_t i = first; i < terms_.size(); ++i) terms_[i].weight *= factor;
}

}  // namespace stepscope
