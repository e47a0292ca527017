// Element types, and the way from a DType value to its C++ type.

#ifndef STEPSCOPE_RUNTIME_CORE_DTYPE_H_
#define STEPSCOPE_RUNTIME_CORE_DTYPE_H_

#include <complex>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "absl/status/status.h"

namespace stepscope {

// The values are those of tensorflow.DataType. A graph may name other dtypes,
// such as 8-bit floats, but no tensor can have those.
enum class DType : int32_t {
  kInvalid = 0,
  kFloat32 = 1,
  kFloat64 = 2,
  kInt32 = 3,
  kUint8 = 4,
  kInt16 = 5,
  kInt8 = 6,
  kString = 7,
  kComplex64 = 8,
  kInt64 = 9,
  kBool = 10,
  kQInt8 = 11,
  kQUint8 = 12,
  kQInt32 = 13,
  kBFloat16 = 14,
  kQInt16 = 15,
  kQUint16 = 16,
  kUint16 = 17,
  kComplex128 = 18,
  kFloat16 = 19,
  kResource = 20,
  kVariant = 21,
  kUint32 = 22,
  kUint64 = 23,
};

// The compiler computes with these in float and rounds on assignment.
using Float16 = _Float16;
using BFloat16 = __bf16;
using Complex64 = std::complex<float>;
using Complex128 = std::complex<double>;

// The name that NumPy and TensorFlow's Python use, such as "float32".
std::string DTypeName(DType dtype);
std::optional<DType> DTypeFromName(std::string_view name);

// Returns the size of one element in bytes, or 0 if no tensor can have this
// dtype.
int DTypeSize(DType dtype);

// Returns the integer type in which a quantised type is stored, and any other
// type unchanged. Quantised types have no C++ type of their own.
DType StorageType(DType dtype);

// Whether each element of this type points to an Object.
inline bool HoldsObject(DType dtype) {
  return dtype == DType::kResource || dtype == DType::kVariant;
}

// A reference dtype, such as float32_ref, is its base dtype plus this offset.
// It marks an edge that carries an old-style variable itself, not the
// variable's value. During a step such an edge holds a resource tensor.
inline constexpr int kReferenceOffset = 100;
inline bool IsReference(DType dtype) {
  return static_cast<int>(dtype) > kReferenceOffset;
}
inline DType Dereferenced(DType dtype) {
  return IsReference(dtype)
             ? static_cast<DType>(static_cast<int>(dtype) - kReferenceOffset)
             : dtype;
}
inline DType ReferenceTo(DType dtype) {
  return static_cast<DType>(static_cast<int>(dtype) % kReferenceOffset +
                            kReferenceOffset);
}

// Whether elements are plain bytes, which memcpy may move.
inline bool IsPlainData(DType dtype) {
  return dtype != DType::kString && !HoldsObject(dtype);
}

template <typename Sink>
void AbslStringify(Sink& sink, DType dtype) {
  sink.Append(DTypeName(dtype));
}

template <typename T>
inline constexpr DType kDTypeOf = DType::kInvalid;
template <>
inline constexpr DType kDTypeOf<float> = DType::kFloat32;
template <>
inline constexpr DType kDTypeOf<double> = DType::kFloat64;
template <>
inline constexpr DType kDTypeOf<Float16> = DType::kFloat16;
template <>
inline constexpr DType kDTypeOf<BFloat16> = DType::kBFloat16;
template <>
inline constexpr DType kDTypeOf<int8_t> = DType::kInt8;
template <>
inline constexpr DType kDTypeOf<int16_t> = DType::kInt16;
template <>
inline constexpr DType kDTypeOf<int32_t> = DType::kInt32;
template <>
inline constexpr DType kDTypeOf<int64_t> = DType::kInt64;
template <>
inline constexpr DType kDTypeOf<uint8_t> = DType::kUint8;
template <>
inline constexpr DType kDTypeOf<uint16_t> = DType::kUint16;
template <>
inline constexpr DType kDTypeOf<uint32_t> = DType::kUint32;
template <>
inline constexpr DType kDTypeOf<uint64_t> = DType::kUint64;
template <>
inline constexpr DType kDTypeOf<bool> = DType::kBool;
template <>
inline constexpr DType kDTypeOf<Complex64> = DType::kComplex64;
template <>
inline constexpr DType kDTypeOf<Complex128> = DType::kComplex128;
template <>
inline constexpr DType kDTypeOf<std::string> = DType::kString;

// A set of element types. Sets join with `+`.
template <typename... Ts>
struct Types {
  static constexpr bool Contains(DType dtype) {
    return ((dtype == kDTypeOf<Ts>) || ...);
  }
};

template <typename... As, typename... Bs>
constexpr Types<As..., Bs...> operator+(Types<As...> /*a*/,
                                        Types<Bs...> /*b*/) {
  return {};
}

inline constexpr Types<float, double, Float16, BFloat16> kFloatTypes;
inline constexpr Types<int8_t, int16_t, int32_t, int64_t> kSignedTypes;
inline constexpr Types<uint8_t, uint16_t, uint32_t, uint64_t> kUnsignedTypes;
inline constexpr Types<int32_t, int64_t> kIndexTypes;
inline constexpr Types<Complex64, Complex128> kComplexTypes;
inline constexpr auto kIntegerTypes = kSignedTypes + kUnsignedTypes;
inline constexpr auto kRealTypes = kFloatTypes + kIntegerTypes;
inline constexpr auto kNumberTypes = kRealTypes + kComplexTypes;
inline constexpr auto kPlainTypes = kNumberTypes + Types<bool>();
inline constexpr auto kAllTypes = kPlainTypes + Types<std::string>();

// Returns INVALID_ARGUMENT, which is also TensorFlow's code for a missing
// kernel.
absl::Status UnsupportedDType(DType dtype);

// Calls `visit` with the type among `Ts` that `dtype` names. It returns a
// Status or a StatusOr:
//
//   return VisitDType(kFloatTypes, x.dtype(), [&]<typename T>() { ... });
template <typename T, typename... Ts, typename Visit>
auto VisitDType(Types<T, Ts...> /*types*/, DType dtype, const Visit& visit)
    -> decltype(visit.template operator()<T>()) {
  if (dtype == kDTypeOf<T>) return visit.template operator()<T>();
  if constexpr (sizeof...(Ts) > 0) {
    return VisitDType(Types<Ts...>(), dtype, visit);
  } else {
    return UnsupportedDType(dtype);
  }
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_CORE_DTYPE_H_
