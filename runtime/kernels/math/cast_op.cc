// Cast: the same numbers in another dtype.

#include <bit>
#include <cmath>
#include <limits>

#include "runtime/kernels/math/conversion.h"
#include "runtime/kernels/math/halves.h"
#include "runtime/ops/op.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

// The precision of a float, or of each part of a complex number; otherwise 0.
int SignificantBits(DType dtype) {
  switch (dtype) {
    case DType::kBFloat16:
      return 8;
    case DType::kFloat16:
      return 11;
    case DType::kFloat32:
    case DType::kComplex64:
      return std::numeric_limits<float>::digits;
    case DType::kFloat64:
    case DType::kComplex128:
      return std::numeric_limits<double>::digits;
    default:
      return 0;
  }
}

template <typename Float, typename Bits>
void ClearLowBits(const Tensor& x, int num_bits, Tensor& y) {
  const auto* from = x.data<Float>();
  auto* to = y.mutable_data<Float>();
  const int64_t count = x.num_bytes() / sizeof(Float);
  const Bits mask = ~Bits{0} << num_bits;
  for (int64_t i = 0; i < count; ++i) {
    // NaN could turn into infinity.
    to[i] = std::isnan(from[i])
                ? from[i]
                : std::bit_cast<Float>(std::bit_cast<Bits>(from[i]) & mask);
  }
}

// `x` with only so many significant bits, which then convert without rounding.
absl::StatusOr<Tensor> Truncated(const KernelContext& context, const Tensor& x,
                                 int bits_kept) {
  ASSIGN_OR_RETURN(Tensor y, context.AllocateTemporary(x.dtype(), x.shape()));
  const int bits = SignificantBits(x.dtype());
  if (bits == std::numeric_limits<double>::digits) {
    ClearLowBits<double, uint64_t>(x, bits - bits_kept, y);
  } else {
    ClearLowBits<float, uint32_t>(x, bits - bits_kept, y);
  }
  return y;
}

absl::Status Forward(KernelContext& context) {
  context.SetOutput(0, context.input(0));
  return absl::OkStatus();
}

class CastKernel final : public Kernel {
 public:
  static KernelOrError Create(const KernelSpec& spec) {
    const DType from = spec.attrs.Type("SrcT");
    const DType to = spec.attrs.Type("DstT");
    if (from == to) return MakeFunctionKernel(Forward);
    ASSIGN_OR_RETURN(const Conversion conversion, Conversion::Create(from, to));
    // As in TensorFlow, a 16-bit float is always rounded, and so is float64 on
    // its way to bfloat16.
    const bool always_rounds =
        DTypeSize(from) <= 2 ||
        (from == DType::kFloat64 && to == DType::kBFloat16);
    const bool truncates = spec.attrs.Bool("Truncate") && !always_rounds &&
                           SignificantBits(to) > 0 &&
                           SignificantBits(to) < SignificantBits(from);
    return std::make_unique<CastKernel>(conversion, to, truncates);
  }

  CastKernel(const Conversion& conversion, DType to, bool truncates)
      : conversion_(conversion), to_(to), truncates_(truncates) {}

  absl::Status Run(KernelContext& context) const override {
    const Tensor& x = context.input(0);
    ASSIGN_OR_RETURN(Tensor * y, context.AllocateOutput(0, to_, x.shape()));
    if (truncates_) {
      ASSIGN_OR_RETURN(const Tensor truncated,
                       Truncated(context, x, SignificantBits(to_)));
      conversion_.Run(context.pool(), truncated, *y);
    } else {
      conversion_.Run(context.pool(), x, *y);
    }
    return absl::OkStatus();
  }

 private:
  const Conversion conversion_;
  const DType to_;
  const bool truncates_;
};

const OpRegistration kOps = {
    {.name = "Cast",
     .signature = "(x: SrcT) -> (y: DstT)",
     .attrs = "SrcT: type; DstT: type; Truncate: bool = false",
     .shape = SameShapeAsInput,
     .cost = FlopsPerOutput<1>,
     .cpu = CastKernel::Create,
     .traits = op_traits::kElementwise},
};

}  // namespace
}  // namespace stepscope
