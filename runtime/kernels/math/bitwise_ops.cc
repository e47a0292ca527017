// Ops on the bits of integers.

#include <algorithm>
#include <bit>
#include <climits>
#include <functional>

#include "runtime/kernels/math/elementwise.h"

namespace stepscope {
namespace {

template <typename Function>
struct BitByBit {
  template <typename T, typename... More>
  static T Apply(T x, More... more) {
    return static_cast<T>(Function()(x, more...));
  }
};

struct PopulationCount {
  static constexpr int kWeight = 4;
  template <typename T>
  static uint8_t Apply(T x) {
    return std::popcount(x);
  }
};

// For these ops, a signed type uses the loops of its unsigned twin.

template <typename Op>
KernelOrError UnaryOnBits(const KernelSpec& spec) {
  return VisitDType(kIntegerTypes, spec.attrs.Type("T"), []<typename T>() {
    return MakeStructKernel<Op, std::make_unsigned_t<T>, 1>(
        std::is_same_v<Op, PopulationCount> ? DType::kUint8 : kDTypeOf<T>);
  });
}

template <typename Op>
KernelOrError BinaryOnBits(const KernelSpec& spec) {
  return VisitDType(kIntegerTypes, spec.attrs.Type("T"), []<typename T>() {
    return MakeStructKernel<Op, std::make_unsigned_t<T>, 2>(kDTypeOf<T>);
  });
}

// A distance outside the width of T counts as the nearest one within it.
template <typename T>
T Distance(T y) {
  return std::clamp<T>(y, 0, sizeof(T) * CHAR_BIT - 1);
}

struct LeftShift {
  static constexpr auto kTypes = kIntegerTypes;
  template <typename T>
  static T Apply(T x, T y) {
    return static_cast<T>(Wrapping(x) << Distance(y));
  }
};

struct RightShift {
  static constexpr auto kTypes = kIntegerTypes;
  template <typename T>
  static T Apply(T x, T y) {
    return static_cast<T>(x >> Distance(y));
  }
};

constexpr OpDefinition BitsOp(
    std::string_view name, KernelFactory factory,
    std::string_view signature = "(x: T, y: T) -> (z: T)") {
  return {.name = name,
          .signature = signature,
          .attrs = "T: type",
          .shape = BroadcastShapeOfInputs,
          .cost = FlopsPerOutput<1>,
          .cpu = factory};
}

const OpRegistration kOps = {
    BitsOp("BitwiseAnd", BinaryOnBits<BitByBit<std::bit_and<>>>),
    BitsOp("BitwiseOr", BinaryOnBits<BitByBit<std::bit_or<>>>),
    BitsOp("BitwiseXor", BinaryOnBits<BitByBit<std::bit_xor<>>>),
    BitsOp("Invert", UnaryOnBits<BitByBit<std::bit_not<>>>, "(x: T) -> (y: T)"),
    BitsOp("PopulationCount", UnaryOnBits<PopulationCount>,
           "(x: T) -> (y: uint8)"),
    BitsOp("LeftShift", BinaryKernelOf<LeftShift>),
    BitsOp("RightShift", BinaryKernelOf<RightShift>),
};

}  // namespace
}  // namespace stepscope
