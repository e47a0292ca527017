#include "runtime/devices/simulated/host_convolution.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "runtime/devices/simulated/host_image.h"

namespace stepscope {
namespace {

using enum ConvolutionPlan::Operand;

template <typename Value>
void RunStep(const EpilogueStep& step, const DeviceArray& operand,
             bool loses_nan, HostImage<Value>& y) {
  using enum EpilogueStep::Kind;
  for (int64_t place = 0; place < y.places(); ++place) {
    for (int c = 0; c < y.channels(); ++c) {
      Value& value = y.At(place)[c];
      if (step.kind == kAdd) value += operand.Load(c);
      if (step.kind == kMultiply) value *= operand.Load(c);
      if (step.kind == kDivide) value /= operand.Load(c);
      if (step.kind == kAddResidual)
        value += operand.Load(place * y.channels() + c);
      if (step.kind != kClamp) continue;
      value = loses_nan && std::isnan(value)
                  ? step.lower
                  : std::clamp<Value>(value, step.lower, step.upper);
    }
  }
}

template <typename Value>
void Convolve(const ConvolutionPlan& plan, const CallOperands& at,
              bool loses_nan) {
  using Vector = Eigen::Map<Eigen::VectorX<Value>>;
  const auto image = [&](int operand, const ImageDescriptor& layout) {
    return plan.result == operand
               ? HostImage<Value>(layout)
               : HostImage<Value>(layout, at[operand], plan.tf32);
  };
  HostImage x = image(kX, plan.x);
  HostImage w = image(kW, plan.w);
  HostImage y = image(kY, plan.y);
  WindowDescriptor window = {.padding = plan.padding_before,
                             .stride = plan.stride,
                             .dilation = plan.dilation};
  std::copy_n(plan.w.sizes.begin() + 2, plan.w.rank - 2, window.size.begin());
  const int64_t depth = w.channels();
  const int64_t per_group = y.channels() / plan.groups();
  for (int64_t output = 0; output < y.places(); ++output) {
    x.UnderWindow(window, y, output, [&](int tap, int64_t place) {
      for (int64_t k = 0; k < y.channels(); ++k) {
        Vector inputs(x.At(place) + k / per_group * depth, depth);
        Vector weights(w.At(k * w.pixels() + tap), depth);
        Value& sum = y.At(output)[k];
        if (plan.result == kY) sum += inputs.dot(weights);
        if (plan.result == kX) inputs += sum * weights;
        if (plan.result == kW) weights += sum * inputs;
      }
    });
  }
  for (size_t i = 0; i < plan.epilogue.size(); ++i)
    RunStep(plan.epilogue[i], {at[ConvolutionPlan::kFirstStep + i]}, loses_nan,
            y);
  (plan.result == kY ? y : plan.result == kX ? x : w).WriteTo(at[plan.result]);
}

}  // namespace

void ConvolveOnHost(const ConvolutionPlan& plan, const CallOperands& at,
                    bool loses_nan) {
  plan.x.dtype == DType::kFloat64 ? Convolve<double>(plan, at, loses_nan)
                                  : Convolve<float>(plan, at, loses_nan);
}

}  // namespace stepscope
