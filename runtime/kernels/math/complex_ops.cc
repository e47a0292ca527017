// Builds complex numbers, and takes them apart.

#include <complex>

#include "runtime/kernels/math/elementwise.h"

namespace stepscope {
namespace {

struct Complex {
  static constexpr auto kTypes = kWideFloats;
  template <typename T>
  static std::complex<T> Apply(T real, T imaginary) {
    return {real, imaginary};
  }
};

struct Real {
  static constexpr auto kTypes = kComplexTypes;
  template <typename T>
  static T Apply(std::complex<T> z) {
    return z.real();
  }
};

struct Imag {
  static constexpr auto kTypes = kComplexTypes;
  template <typename T>
  static T Apply(std::complex<T> z) {
    return z.imag();
  }
};

struct ComplexAbs {
  static constexpr auto kTypes = kComplexTypes;
  static constexpr int kWeight = 8;
  template <typename T>
  static T Apply(std::complex<T> z) {
    return std::abs(z);
  }
};

struct Angle {
  static constexpr auto kTypes = kComplexTypes;
  static constexpr int kWeight = 20;
  template <typename T>
  static T Apply(std::complex<T> z) {
    return std::arg(z);
  }
};

struct Conj {
  static constexpr auto kTypes = kComplexTypes;
  template <typename T>
  static T Apply(T z) {
    return std::conj(z);
  }
};

absl::Status CheckPrecision(DType real, DType complex) {
  if ((real == DType::kFloat32 && complex == DType::kComplex64) ||
      (real == DType::kFloat64 && complex == DType::kComplex128))
    return absl::OkStatus();
  return InvalidArgument(
      "the types must be float32 and complex64, or float64 and complex128, "
      "not ",
      real, " and ", complex);
}

KernelOrError MakeComplex(const KernelSpec& spec) {
  RETURN_IF_ERROR(
      CheckPrecision(spec.attrs.Type("T"), spec.attrs.Type("Tout")));
  return BinaryKernelOf<Complex>(spec);
}

template <typename Op>
KernelOrError MakePart(const KernelSpec& spec) {
  RETURN_IF_ERROR(
      CheckPrecision(spec.attrs.Type("Tout"), spec.attrs.Type("T")));
  return UnaryKernelOf<Op>(spec);
}

template <typename Op, int kFlops>
constexpr OpDefinition PartOp(
    std::string_view name,
    std::string_view signature = "(input: T) -> (output: Tout)") {
  return {.name = name,
          .signature = signature,
          .attrs = "T: type = complex64; Tout: type = float32",
          .shape = SameShapeAsInput,
          .cost = FlopsPerOutput<kFlops>,
          .cpu = MakePart<Op>};
}

const OpRegistration kOps = {
    {.name = "Complex",
     .signature = "(real: T, imag: T) -> (out: Tout)",
     .attrs = "T: type = float32; Tout: type = complex64",
     .shape = BroadcastShapeOfInputs,
     .cost = FlopsPerOutput<0>,
     .cpu = MakeComplex},
    {.name = "Conj",
     .signature = "(input: T) -> (output: T)",
     .attrs = "T: type = complex64",
     .shape = SameShapeAsInput,
     .cost = FlopsPerOutput<1>,
     .cpu = UnaryKernelOf<Conj>},
    PartOp<Real, 0>("Real"),
    PartOp<Imag, 0>("Imag"),
    PartOp<ComplexAbs, 4>("ComplexAbs", "(x: T) -> (y: Tout)"),
    PartOp<Angle, 1>("Angle"),
};

}  // namespace
}  // namespace stepscope
