// Turns random words into samples, by the same steps as TensorFlow, so that a
// seeded graph gives the same numbers here.
//
// A distribution draws a group of samples at a time. Group number g of a tensor
// starts at block g * kBlocksPerGroup of the generator.

#ifndef STEPSCOPE_RUNTIME_OPS_PORTABLE_DISTRIBUTIONS_H_
#define STEPSCOPE_RUNTIME_OPS_PORTABLE_DISTRIBUTIONS_H_

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <type_traits>

#include "runtime/core/dtype.h"
#include "runtime/core/portable.h"
#include "runtime/ops/portable/philox.h"

namespace stepscope {

// The generator blocks that a kernel reserves for each sample. This is far more
// than rejection sampling ever needs.
inline constexpr uint64_t kBlocksPerSample = 256;

// As many samples as one block makes.
template <typename T>
using SampleGroup = std::array<T, sizeof(T) == 8 ? 2 : 4>;

// Returns a sample in [0, 1), with as many random bits as T's fraction has.
template <typename T>
STEPSCOPE_PORTABLE T DrawUnit(Philox& random) {
  constexpr int kBits = std::is_same_v<T, double>    ? 52
                        : std::is_same_v<T, float>   ? 23
                        : std::is_same_v<T, Float16> ? 10
                                                     : 7;
  constexpr int64_t kSteps = int64_t{1} << kBits;
  uint64_t bits = random.NextWord();
  if constexpr (kBits > 32) bits = bits << 32 | random.NextWord();
  using Real = std::conditional_t<sizeof(T) == 8, double, float>;
  return static_cast<T>(static_cast<Real>(static_cast<int64_t>(bits % kSteps)) /
                        kSteps);
}

// Two independent standard normal samples, by the Box-Muller transform. They
// are floats for the 16-bit types too.
template <typename T>
STEPSCOPE_PORTABLE auto DrawNormalPair(Philox& random) {
  using Real = std::conditional_t<sizeof(T) == 8, double, float>;
  const Real nonzero =
      std::max(DrawUnit<Real>(random), static_cast<Real>(1e-7));
  const auto angle =
      static_cast<Real>(2 * std::numbers::pi * DrawUnit<Real>(random));
  const Real radius = std::sqrt(-2 * std::log(nonzero));
  return std::array<Real, 2>{radius * std::sin(angle),
                             radius * std::cos(angle)};
}

template <typename T>
struct Uniform {
  static constexpr uint64_t kBlocksPerGroup = 1;
  static constexpr double kCyclesPerGroup = 60;

  STEPSCOPE_PORTABLE SampleGroup<T> Draw(Philox& random) const {
    SampleGroup<T> group;
    for (T& sample : group) sample = DrawUnit<T>(random);
    return group;
  }
};

// Samples are in [low, high), or in T's whole range if low equals high. Taking
// a remainder favours low values a little, unless the width is a power of two.
template <typename T>
struct UniformInteger {
  static constexpr uint64_t kBlocksPerGroup = 1;
  static constexpr double kCyclesPerGroup = 100;

  STEPSCOPE_PORTABLE SampleGroup<T> Draw(Philox& random) const {
    using Unsigned = std::make_unsigned_t<T>;
    const Unsigned width =
        static_cast<Unsigned>(high) - static_cast<Unsigned>(low);
    SampleGroup<T> group;
    for (T& sample : group) {
      const auto bits = random.NextBits<Unsigned>();
      sample = static_cast<T>(static_cast<Unsigned>(low) +
                              (width == 0 ? bits : bits % width));
    }
    return group;
  }

  T low;
  T high;
};

template <typename T>
struct Normal {
  static constexpr uint64_t kBlocksPerGroup = 1;
  static constexpr double kCyclesPerGroup = 200;

  STEPSCOPE_PORTABLE SampleGroup<T> Draw(Philox& random) const {
    SampleGroup<T> group;
    for (size_t count = 0; count < group.size();) {
      for (const auto sample : DrawNormalPair<T>(random))
        group[count++] = static_cast<T>(sample);
    }
    return group;
  }
};

// Normal, but drawn again unless within two standard deviations.
template <typename T>
struct TruncatedNormal {
  static constexpr uint64_t kBlocksPerGroup =
      kBlocksPerSample * SampleGroup<T>().size() / 4;
  static constexpr double kCyclesPerGroup = 300;

  STEPSCOPE_PORTABLE SampleGroup<T> Draw(Philox& random) const {
    SampleGroup<T> group;
    for (size_t count = 0; count < group.size();) {
      for (const auto sample : DrawNormalPair<T>(random)) {
        if (std::abs(sample) < 2 && count < group.size())
          group[count++] = static_cast<T>(sample);
      }
    }
    return group;
  }
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_OPS_PORTABLE_DISTRIBUTIONS_H_
