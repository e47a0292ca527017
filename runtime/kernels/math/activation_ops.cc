// The activation functions of neural networks. Each passes NaN on.

#include <algorithm>
#include <cmath>

#include "runtime/kernels/math/elementwise.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

struct Relu {
  static constexpr auto kTypes = kWideReals;
  static constexpr auto kFloatLoop = &FloatUnaryLoops::relu;
  template <typename T>
  static T Apply(T x) {
    return std::max(x, T{0});
  }
};

struct Relu6 {
  static constexpr auto kTypes = kWideReals;
  static constexpr auto kFloatLoop = &FloatUnaryLoops::relu6;
  template <typename T>
  static T Apply(T x) {
    return std::min(std::max(x, T{0}), T{6});
  }
};

struct Elu {
  static constexpr auto kTypes = kWideFloats;
  static constexpr auto kFloatLoop = &FloatUnaryLoops::elu;
  static constexpr int kWeight = 4;
  template <typename T>
  static T Apply(T x) {
    return x < 0 ? std::expm1(x) : x;
  }
};

struct Selu {
  static constexpr auto kTypes = kWideFloats;
  static constexpr auto kFloatLoop = &FloatUnaryLoops::selu;
  static constexpr int kWeight = 4;
  template <typename T>
  static T Apply(T x) {
    return kSeluScale * (x < 0 ? kSeluAlpha * std::expm1(x) : x);
  }
};

struct Softplus {
  static constexpr auto kTypes = kWideFloats;
  static constexpr auto kFloatLoop = &FloatUnaryLoops::softplus;
  static constexpr int kWeight = 8;
  template <typename T>
  static T Apply(T x) {
    return std::max(x, T{0}) + std::log1p(std::exp(-std::abs(x)));
  }
};

struct Softsign {
  static constexpr auto kTypes = kWideFloats;
  static constexpr auto kFloatLoop = &FloatUnaryLoops::softsign;
  static constexpr int kWeight = 2;
  template <typename T>
  static T Apply(T x) {
    return x / (std::abs(x) + 1);
  }
};

struct LeakyRelu {
  static constexpr auto kTypes = kWideFloats;
  static constexpr auto kFloatLoop = &FloatBinaryLoops::leaky_relu;
  template <typename T>
  static T Apply(T x, T alpha) {
    return x > 0 ? x : x * alpha;
  }
};

class LeakyReluKernel final : public Kernel {
 public:
  static KernelOrError Create(const KernelSpec& spec) {
    return VisitDType(LeakyRelu::kTypes, spec.attrs.Type("T"),
                      [&]<typename T>() -> KernelOrError {
                        return std::make_unique<LeakyReluKernel>(
                            BinaryFunctionOf<LeakyRelu, T>(),
                            Tensor::Scalar<T>(spec.attrs.Float("alpha")));
                      });
  }

  LeakyReluKernel(const BinaryFunction& function, Tensor alpha)
      : function_(function), alpha_(std::move(alpha)) {}

  absl::Status Run(KernelContext& context) const override {
    const Tensor& x = context.input(0);
    ASSIGN_OR_RETURN(Tensor * y, context.ReuseInputOrAllocateOutput(
                                     {0}, 0, x.dtype(), x.shape()));
    Broadcast(context.pool(), function_, x, alpha_, *y);
    return absl::OkStatus();
  }

 private:
  const BinaryFunction function_;
  const Tensor alpha_;
};

constexpr std::string_view kActivation = "(features: T) -> (activations: T)";

const OpRegistration kOps = {
    UnaryOp<Relu>("Relu", kActivation).With(op_traits::kActivation),
    UnaryOp<Relu6>("Relu6", kActivation).With(op_traits::kActivation),
    UnaryOp<Elu>("Elu", kActivation).With(op_traits::kActivation),
    UnaryOp<Selu>("Selu", kActivation).With(op_traits::kActivation),
    UnaryOp<Softplus>("Softplus", kActivation).With(op_traits::kActivation),
    UnaryOp<Softsign>("Softsign", kActivation).With(op_traits::kActivation),
    {.name = "LeakyRelu",
     .signature = kActivation,
     .attrs = "alpha: float = 0.2; T: type = float32",
     .shape = SameShapeAsInput,
     .cost = FlopsPerOutput<1>,
     .cpu = WithHalves<LeakyReluKernel::Create>,
     .traits = op_traits::kElementwise | op_traits::kActivation},
};

}  // namespace
}  // namespace stepscope
