// BatchNormWithGlobalNormalization: the retired batch normalisation of old
// graphs.

#include <array>
#include <cmath>

#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/nn/channel_layout.h"
#include "runtime/kernels/nn/precision.h"

namespace stepscope {
namespace {

enum Input { kT, kMean, kVariance, kBeta, kGamma, kNumInputs };

class GlobalNorm final : public Kernel {
 public:
  explicit GlobalNorm(const KernelSpec& spec)
      : epsilon_(spec.attrs.Float("variance_epsilon")),
        scales_(spec.attrs.Bool("scale_after_normalization")) {}

  absl::StatusOr<Shape> OutputShape(const Operands& operands) const {
    ASSIGN_OR_RETURN(Shape shape, WithRank(operands.shape(kT), 4, "the input"));
    for (const auto& [index, name] : {std::pair(kMean, "the mean"),
                                      {kVariance, "the variance"},
                                      {kBeta, "beta"},
                                      {kGamma, "gamma"}}) {
      const bool is_read = index != kGamma || scales_;
      RETURN_IF_ERROR(CheckChannelVector(
          operands.shape(index), is_read ? shape[3] : kUnknownDim, name));
    }
    return shape;
  }

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(const Shape shape, OutputShape(Operands(context)));
    const DType dtype = context.input(kT).dtype();
    const DType wide = ComputeType(dtype);
    std::array<Tensor, kNumInputs> inputs;
    for (int i = 0; i < kNumInputs; ++i) {
      ASSIGN_OR_RETURN(inputs[i],
                       CastTo(wide, context.input(i), context.resources()));
    }
    ASSIGN_OR_RETURN(Tensor gains, context.AllocateTemporary(wide, {shape[3]}));
    ASSIGN_OR_RETURN(Tensor result, context.AllocateTemporary(wide, shape));
    return VisitDType(Types<float, double>(), wide, [&]<typename T>() {
      T* gain = gains.mutable_data<T>();
      for (int64_t c = 0; c < shape[3]; ++c) {
        gain[c] = (scales_ ? inputs[kGamma].data<T>()[c] : 1) /
                  std::sqrt(inputs[kVariance].data<T>()[c] + epsilon_);
      }
      ChannelLayout::Of(shape, 3).ForEach(
          context.pool(),
          [gain, x = inputs[kT].data<T>(), mean = inputs[kMean].data<T>(),
           beta = inputs[kBeta].data<T>(),
           y = result.mutable_data<T>()](int64_t i, int64_t c) {
            y[i] = (x[i] - mean[c]) * gain[c] + beta[c];
          });
      return SetOutputAs(context, 0, dtype, result);
    });
  }

 private:
  const float epsilon_;
  const bool scales_;
};

const OpRegistration kOps = {
    {.name = "BatchNormWithGlobalNormalization",
     .signature = "(t: T, m: T, v: T, beta: T, gamma: T) -> (result: T)",
     .attrs =
         "T: type; variance_epsilon: float; scale_after_normalization: bool",
     .shape = ShapeFromKernel<GlobalNorm>,
     .cost = FlopsPerOutput<3>,
     .cpu = Construct<GlobalNorm>},
};

}  // namespace
}  // namespace stepscope
