// The transforms of Lavin and Gray, "Fast Algorithms for Convolutional Neural
// Networks" (2016). Each is one-dimensional, and applied along both axes.

#include <array>

#include "runtime/kernels/math/simd_targets.h"
#include "runtime/kernels/tiled/tile_loops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/tiled/winograd_loops.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"
#include "runtime/kernels/tiled/tile_vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stepscope::HWY_NAMESPACE {
namespace {

template <int kCount>
using Line = std::array<Vector, kCount>;

HWY_INLINE Vector Times(float factor, Vector x) {
  return hn::Mul(hn::Set(kTag, factor), x);
}

HWY_INLINE Vector Plus(Vector sum, float factor, Vector x) {
  return hn::MulAdd(hn::Set(kTag, factor), x, sum);
}

// At the points 0, 1, -1 and infinity.
struct Two {
  static constexpr int kPixels = 2;
  static constexpr int kPoints = 4;

  HWY_INLINE static Line<4> Patch(const Line<4>& d) {
    return {hn::Sub(d[0], d[2]), hn::Add(d[1], d[2]), hn::Sub(d[2], d[1]),
            hn::Sub(d[3], d[1])};
  }
  HWY_INLINE static Line<4> Filter(const Line<3>& g) {
    const Vector even = Times(0.5F, hn::Add(g[0], g[2]));
    return {g[0], Plus(even, 0.5F, g[1]), Plus(even, -0.5F, g[1]), g[2]};
  }
  HWY_INLINE static Line<2> Result(const Line<4>& m) {
    return {hn::Add(m[0], hn::Add(m[1], m[2])),
            hn::Add(hn::Sub(m[1], m[2]), m[3])};
  }
};

// At 0, ±a, ±b and infinity. These round less than the usual 1 and 2, since
// their powers stay nearer to one.
struct Four {
  static constexpr int kPixels = 4;
  static constexpr int kPoints = 6;
  static constexpr float kA = 0.625F;
  static constexpr float kB = 1.5F;
  static constexpr float kAA = kA * kA;
  static constexpr float kBB = kB * kB;

  HWY_INLINE static Line<6> Patch(const Line<6>& d) {
    const Vector even_a = Plus(d[4], -kBB, d[2]);
    const Vector odd_a = Plus(d[3], -kBB, d[1]);
    const Vector even_b = Plus(d[4], -kAA, d[2]);
    const Vector odd_b = Plus(d[3], -kAA, d[1]);
    return {Plus(Plus(d[4], -(kAA + kBB), d[2]), kAA * kBB, d[0]),
            Plus(even_a, kA, odd_a),
            Plus(even_a, -kA, odd_a),
            Plus(even_b, kB, odd_b),
            Plus(even_b, -kB, odd_b),
            Plus(Plus(d[5], -(kAA + kBB), d[3]), kAA * kBB, d[1])};
  }
  HWY_INLINE static Line<6> Filter(const Line<3>& g) {
    constexpr float kForA = 1 / (2 * kAA * (kAA - kBB));
    constexpr float kForB = 1 / (2 * kBB * (kBB - kAA));
    const Vector even_a = Plus(g[0], kAA, g[2]);
    const Vector even_b = Plus(g[0], kBB, g[2]);
    return {Times(1 / (kAA * kBB), g[0]),
            Times(kForA, Plus(even_a, kA, g[1])),
            Times(kForA, Plus(even_a, -kA, g[1])),
            Times(kForB, Plus(even_b, kB, g[1])),
            Times(kForB, Plus(even_b, -kB, g[1])),
            g[2]};
  }
  HWY_INLINE static Line<4> Result(const Line<6>& m) {
    const Vector even_a = hn::Add(m[1], m[2]);
    const Vector odd_a = hn::Sub(m[1], m[2]);
    const Vector even_b = hn::Add(m[3], m[4]);
    const Vector odd_b = hn::Sub(m[3], m[4]);
    return {hn::Add(m[0], hn::Add(even_a, even_b)),
            Plus(Times(kA, odd_a), kB, odd_b),
            Plus(Times(kAA, even_a), kBB, even_b),
            Plus(Plus(m[5], kAA * kA, odd_a), kBB * kB, odd_b)};
  }
};

template <int kFrom, int kTo, Line<kTo> (*Transform)(const Line<kFrom>&),
          typename Lanes>
HWY_INLINE void ToPointsAt(const float* const* square, int64_t channel,
                           float* points, int64_t stride, Lanes lanes) {
  std::array<Line<kTo>, kFrom> rows;
  Line<kFrom> line;
  STEPSCOPE_UNROLLED(y, kFrom) {
    STEPSCOPE_UNROLLED(x, kFrom)
    line[x] = lanes.Load(square[y * kFrom + x] + channel);
    rows[y] = Transform(line);
  }
  STEPSCOPE_UNROLLED(x, kTo) {
    STEPSCOPE_UNROLLED(y, kFrom) line[y] = rows[y][x];
    const Line<kTo> column = Transform(line);
    // Points are padded to whole vectors.
    STEPSCOPE_UNROLLED(y, kTo)
    Whole::Store(column[y], points + (y * kTo + x) * stride + channel);
  }
}

template <int kFrom, int kTo, Line<kTo> (*Transform)(const Line<kFrom>&)>
void ToPoints(const float* const* square, int64_t channels, float* points,
              int64_t stride) {
  int64_t channel = 0;
  for (; channel + kLanes <= channels; channel += kLanes)
    ToPointsAt<kFrom, kTo, Transform>(square, channel, points, stride, Whole());
  if (channel < channels)
    ToPointsAt<kFrom, kTo, Transform>(square, channel, points, stride,
                                      Partial{channels - channel});
}

template <typename F, typename Lanes>
HWY_INLINE void ToPixelsAt(const float* points, int64_t stride, int64_t channel,
                           const int64_t* pixels, float* output,
                           const TileEpilogue& epilogue, Lanes lanes) {
  std::array<Line<F::kPixels>, F::kPoints> rows;
  Line<F::kPoints> line;
  STEPSCOPE_UNROLLED(y, F::kPoints) {
    STEPSCOPE_UNROLLED(x, F::kPoints)
    line[x] = Whole::Load(points + (y * F::kPoints + x) * stride + channel);
    rows[y] = F::Result(line);
  }
  STEPSCOPE_UNROLLED(x, F::kPixels) {
    STEPSCOPE_UNROLLED(y, F::kPoints) line[y] = rows[y][x];
    Line<F::kPixels> column = F::Result(line);
    ApplySteps(epilogue, channel, lanes, column);
    STEPSCOPE_UNROLLED(y, F::kPixels) {
      if (const int64_t pixel = pixels[y * F::kPixels + x]; pixel >= 0)
        StoreFinished(column[y], epilogue, output, pixel + channel, lanes);
    }
  }
}

template <typename F>
void ToPixels(const float* points, int64_t stride, int64_t channels,
              const int64_t* pixels, float* output, const TileEpilogue& given) {
  // A copy, which the stores cannot change.
  const TileEpilogue epilogue = given;
  int64_t channel = 0;
  for (; channel + kLanes <= channels; channel += kLanes)
    ToPixelsAt<F>(points, stride, channel, pixels, output, epilogue, Whole());
  if (channel < channels)
    ToPixelsAt<F>(points, stride, channel, pixels, output, epilogue,
                  Partial{channels - channel});
}

template <typename F>
constexpr WinogradLoops kLoops = {ToPoints<F::kPoints, F::kPoints, F::Patch>,
                                  ToPoints<3, F::kPoints, F::Filter>,
                                  ToPixels<F>};

const WinogradLoops* Loops(int m) {
  return m == 2 ? &kLoops<Two> : &kLoops<Four>;
}

}  // namespace
}  // namespace stepscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stepscope {

HWY_EXPORT(Loops);

const WinogradLoops& BestWinogradLoops(int m) {
  return *HWY_DYNAMIC_DISPATCH(Loops)(m);
}

}  // namespace stepscope
#endif  // HWY_ONCE
