// The gradients of element-wise functions. Below, g is the incoming gradient, x
// the function's input and y its output.

#include <cmath>

#include "runtime/kernels/math/conjugate.h"
#include "runtime/kernels/math/element.h"
#include "runtime/kernels/math/float_loops.h"
#include "runtime/kernels/math/gradient_loops.h"
#include "runtime/kernels/math/halves.h"
#include "runtime/kernels/math/loops.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

constexpr double kCyclesPerByte = 0.25;

// A product and not a choice, so that a gradient of NaN is never hidden.
struct Relu {
  static constexpr auto kTypes = kWideReals;
  static constexpr auto kFloatLoop = &FloatGradientLoops::relu;
  template <typename T>
  static T Apply(T g, T x) {
    return Times<T>(g, x > 0);
  }
};

struct Relu6 {
  static constexpr auto kTypes = kWideReals;
  static constexpr auto kFloatLoop = &FloatGradientLoops::relu6;
  template <typename T>
  static T Apply(T g, T x) {
    return Times<T>(g, x > 0 && x < 6);
  }
};

struct LeakyRelu {
  static constexpr auto kTypes = kWideFloats;
  static constexpr auto kFloatLoop = &FloatGradientLoops::leaky_relu;
  static double Apply(double g, double x, float alpha) {
    return x > 0 ? g : g * alpha;
  }
};

struct Elu {
  static constexpr auto kTypes = kWideFloats;
  static constexpr auto kFloatLoop = &FloatGradientLoops::elu;
  static double Apply(double g, double y) { return y < 0 ? g * (y + 1) : g; }
};

struct Selu {
  static constexpr auto kTypes = kWideFloats;
  static constexpr auto kFloatLoop = &FloatGradientLoops::selu;
  static double Apply(double g, double y) {
    return g * (y < 0 ? y + kSeluScale * kSeluAlpha : kSeluScale);
  }
};

struct Softplus {
  static constexpr auto kTypes = kWideFloats;
  static constexpr auto kFloatLoop = &FloatGradientLoops::softplus;
  static double Apply(double g, double x) { return g / (std::exp(-x) + 1); }
};

struct Softsign {
  static constexpr auto kTypes = kWideFloats;
  static constexpr auto kFloatLoop = &FloatGradientLoops::softsign;
  static double Apply(double g, double x) {
    const double root = std::abs(x) + 1;
    return g / (root * root);
  }
};

// For these two, the graph has conjugated a complex y already.
struct Tanh {
  static constexpr auto kTypes = kWideFields;
  static constexpr auto kFloatLoop = &FloatGradientLoops::tanh;
  template <typename T>
  static T Apply(T g, T y) {
    return g * (T{1} - y * y);
  }
};

struct Sigmoid {
  static constexpr auto kTypes = kWideFields;
  static constexpr auto kFloatLoop = &FloatGradientLoops::sigmoid;
  template <typename T>
  static T Apply(T g, T y) {
    return g * (y * (T{1} - y));
  }
};

// These three have a pole, at which a gradient of zero stays zero.
struct Sqrt {
  static constexpr auto kTypes = kWideFields;
  static constexpr auto kFloatLoop = &FloatGradientLoops::sqrt;
  template <typename T>
  static T Apply(T g, T y) {
    return g == T{0} ? T{0} : T{0.5} * g / Conjugate(y);
  }
};

struct Rsqrt {
  static constexpr auto kTypes = kWideFields;
  static constexpr auto kFloatLoop = &FloatGradientLoops::rsqrt;
  template <typename T>
  static T Apply(T g, T y) {
    y = Conjugate(y);
    return g == T{0} ? T{0} : T{-0.5} * (g * y) * (y * y);
  }
};

struct Reciprocal {
  static constexpr auto kTypes = kWideFields;
  static constexpr auto kFloatLoop = &FloatGradientLoops::reciprocal;
  template <typename T>
  static T Apply(T g, T y) {
    return g == T{0} ? T{0} : -Conjugate(y * y) * g;
  }
};

template <typename Op, typename T>
void PlainLoop(const void* gradients, const void* values,
               [[maybe_unused]] float alpha, void* output, int64_t count) {
  const auto* g = static_cast<const T*>(gradients);
  const auto* x = static_cast<const T*>(values);
  auto* z = static_cast<T*>(output);
  STEPSCOPE_MAYBE_IN_PLACE
  for (int64_t i = 0; i < count; ++i) {
    if constexpr (std::is_same_v<Op, LeakyRelu>) {
      z[i] = Op::Apply(g[i], x[i], alpha);
    } else {
      z[i] = Op::Apply(g[i], x[i]);
    }
  }
}

// Null if there is none for the dtype.
template <typename Op, typename... Ts>
GradientLoop LoopFor(Types<float, Ts...> /*types*/, DType dtype) {
  if (dtype == DType::kFloat32) return BestFloatGradientLoops().*Op::kFloatLoop;
  GradientLoop loop = nullptr;
  ((loop = dtype == kDTypeOf<Ts> ? PlainLoop<Op, Ts> : loop), ...);
  return loop;
}

// Which input is the gradient. If it is the second, TensorFlow asks only that
// both have the same number of elements.
enum class Order { kGradientFirst, kGradientSecond };

class GradientKernel final : public Kernel {
 public:
  GradientKernel(GradientLoop loop, Order order, float alpha)
      : loop_(loop), order_(order), alpha_(alpha) {}

  absl::Status Run(KernelContext& context) const override {
    const bool is_first = order_ == Order::kGradientFirst;
    const Tensor& gradients = context.input(is_first ? 0 : 1);
    const Tensor& values = context.input(is_first ? 1 : 0);
    if (is_first ? gradients.shape() != values.shape()
                 : gradients.num_elements() != values.num_elements()) {
      return InvalidArgument("the gradients have the shape ", gradients.shape(),
                             ", but the values ", values.shape());
    }
    ASSIGN_OR_RETURN(Tensor * output,
                     context.ReuseInputOrAllocateOutput(
                         {0, 1}, 0, values.dtype(), context.input(0).shape()));
    const int64_t size = DTypeSize(values.dtype());
    context.pool().ParallelFor(
        values.num_elements(), kCyclesPerByte * static_cast<double>(size),
        [&](int64_t begin, int64_t end) {
          loop_(gradients.bytes() + begin * size, values.bytes() + begin * size,
                alpha_, output->mutable_bytes() + begin * size, end - begin);
        });
    return absl::OkStatus();
  }

 private:
  const GradientLoop loop_;
  const Order order_;
  const float alpha_;
};

template <typename Op, Order kOrder>
KernelOrError MakeKernel(const KernelSpec& spec) {
  const DType dtype = spec.attrs.Type("T");
  const GradientLoop loop = LoopFor<Op>(Op::kTypes, dtype);
  if (loop == nullptr) return UnsupportedDType(dtype);
  return std::make_unique<GradientKernel>(
      loop, kOrder,
      std::is_same_v<Op, LeakyRelu> ? spec.attrs.Float("alpha") : 0);
}

constexpr std::string_view kFromFeatures =
    "(gradients: T, features: T) -> (backprops: T)";
constexpr std::string_view kFromOutputs =
    "(gradients: T, outputs: T) -> (backprops: T)";

template <typename Op, int kFlops>
constexpr OpDefinition ActivationGradientOp(
    std::string_view name, std::string_view signature,
    std::string_view attrs = "T: type") {
  return {.name = name,
          .signature = signature,
          .attrs = attrs,
          .shape = SameShapeAsInput,
          .cost = FlopsPerOutput<kFlops>,
          .cpu = WithHalves<MakeKernel<Op, Order::kGradientFirst>>};
}

template <typename Op, int kFlops>
constexpr OpDefinition FunctionGradientOp(std::string_view name) {
  return {.name = name,
          .signature = "(y: T, dy: T) -> (z: T)",
          .attrs = "T: type",
          .shape = SameShapeAsInput,
          .cost = FlopsPerOutput<kFlops>,
          .cpu = WithHalves<MakeKernel<Op, Order::kGradientSecond>>};
}

const OpRegistration kOps = {
    ActivationGradientOp<Relu, 1>("ReluGrad", kFromFeatures),
    ActivationGradientOp<Relu6, 1>("Relu6Grad", kFromFeatures),
    ActivationGradientOp<LeakyRelu, 1>("LeakyReluGrad", kFromFeatures,
                                       "alpha: float = 0.2; T: type = float32"),
    ActivationGradientOp<Elu, 2>("EluGrad", kFromOutputs),
    ActivationGradientOp<Selu, 2>("SeluGrad", kFromOutputs),
    ActivationGradientOp<Softplus, 3>("SoftplusGrad", kFromFeatures),
    ActivationGradientOp<Softsign, 3>("SoftsignGrad", kFromFeatures),
    FunctionGradientOp<Tanh, 3>("TanhGrad"),
    FunctionGradientOp<Sigmoid, 3>("SigmoidGrad"),
    FunctionGradientOp<Sqrt, 2>("SqrtGrad"),
    FunctionGradientOp<Rsqrt, 4>("RsqrtGrad"),
    FunctionGradientOp<Reciprocal, 2>("ReciprocalGrad"),
    FunctionGradientOp<Reciprocal, 2>("InvGrad"),
};

}  // namespace
}  // namespace stepscope
