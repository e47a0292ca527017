#include "runtime/devices/simulated/reference_plans.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "runtime/core/status_macros.h"
#include "runtime/devices/simulated/host_convolution.h"
#include "runtime/devices/simulated/reference_calls.h"
#include "runtime/devices/work/device_array.h"

namespace stepscope {
namespace {

// In the order of preference.
using Choices = std::vector<std::shared_ptr<const Routine>>;

bool IsPackedWithChannelsLast(const ImageDescriptor& image) {
  int64_t stride = image.sizes[1];
  bool is_packed = image.strides[1] == 1;
  for (int axis = image.rank - 1; axis >= 2; stride *= image.sizes[axis--])
    is_packed &= image.strides[axis] == stride;
  return is_packed && image.strides[0] == stride;
}

bool FitsTogether(const ConvolutionPlan& plan) {
  const auto& [x, w, y] = std::tie(plan.x, plan.w, plan.y);
  if (x.rank != w.rank || x.rank != y.rank || x.dtype != w.dtype ||
      x.dtype != y.dtype || x.sizes[0] != y.sizes[0] ||
      w.sizes[0] != y.sizes[1] || x.sizes[1] % w.sizes[1] != 0 ||
      y.sizes[1] % plan.groups() != 0)
    return false;
  for (int axis = 0; axis < x.rank - 2; ++axis) {
    const int before = plan.padding_before[axis];
    const int after = plan.padding_after[axis];
    const int room = x.sizes[axis + 2] + before + after -
                     ((w.sizes[axis + 2] - 1) * plan.dilation[axis] + 1);
    if (std::min({room, before, after}) < 0 ||
        y.sizes[axis + 2] != 1 + room / plan.stride[axis])
      return false;
  }
  return IsPackedWithChannelsLast(x) && IsPackedWithChannelsLast(w) &&
         IsPackedWithChannelsLast(y) &&
         (plan.epilogue.empty() ||
          (plan.result == ConvolutionCall::kY && x.dtype == DType::kFloat32));
}

// Whether the steps are a residual add, a bias and a clamp, or some of those in
// that order. Other epilogues run only on the tensor cores.
bool IsPrecompiled(absl::Span<const EpilogueStep> steps) {
  using enum EpilogueStep::Kind;
  for (const EpilogueStep::Kind kind : {kAddResidual, kAdd, kClamp}) {
    if (!steps.empty() && steps.front().kind == kind) steps.remove_prefix(1);
  }
  return steps.empty();
}

absl::StatusOr<Choices> ChoicesFor(const ConvolutionPlan& plan,
                                   const SimulatedMachine& machine) {
  if (!FitsTogether(plan))
    return absl::InternalError("the convolution's tensors do not fit together");
  if (std::ssize(plan.epilogue) > machine.longest_epilogue ||
      (!plan.tf32 && !IsPrecompiled(plan.epilogue)))
    return Unimplemented("the library has no plan for this epilogue");
  const auto routine = [&](bool loses_nan) {
    return std::make_shared<ReferenceRoutine>(
        [plan, loses_nan](const CallOperands& at) {
          ConvolveOnHost(plan, at, loses_nan);
        });
  };
  const bool has_relu =
      std::ranges::count(plan.epilogue, EpilogueStep::Kind::kClamp,
                         &EpilogueStep::kind) > 0;
  if (has_relu && machine.first_relu_loses_nan)
    return Choices{routine(true), routine(false)};
  return Choices{routine(false)};
}

// As in flash attention, the weights are rounded to 16 bits before they are
// divided by their sum.
void AttendInHead(const AttentionPlan& plan, const CallOperands& at,
                  int64_t batch, int64_t head) {
  using enum AttentionPlan::Operand;
  const DType dtype = plan.tensors[kQ].dtype;
  const auto place = [&](int operand, int64_t token, int i) {
    const auto& strides = plan.tensors[operand].strides;
    return batch * strides[0] + head * strides[1] + token * strides[2] + i;
  };
  const auto load = [&](int operand, int64_t token, int i) {
    return DeviceArray{at[operand], dtype}.Load(place(operand, token, i));
  };
  std::vector<float> scores(plan.tensors[kK].sizes[2]);
  for (int query = 0; query < plan.tensors[kQ].sizes[2]; ++query) {
    float highest = -std::numeric_limits<float>::infinity();
    for (int key = 0; key < std::ssize(scores); ++key) {
      float sum = 0;
      for (int i = 0; i < plan.tensors[kQ].sizes[3]; ++i)
        sum += load(kQ, query, i) * load(kK, key, i);
      scores[key] = sum * plan.scale;
      highest = std::max(highest, scores[key]);
    }
    float total = 0;
    for (float& score : scores) {
      score = std::exp(score - highest);
      total += score;
      score = DeviceArray::RoundedTo(dtype, score);
    }
    for (int i = 0; i < plan.tensors[kV].sizes[3]; ++i) {
      float sum = 0;
      for (int key = 0; key < std::ssize(scores); ++key)
        sum += scores[key] * load(kV, key, i);
      DeviceArray{at[kOut], dtype}.Store(place(kOut, query, i), sum / total);
    }
  }
}

absl::StatusOr<Choices> ChoicesFor(const AttentionPlan& plan,
                                   const SimulatedMachine& /*machine*/) {
  const auto& [q, k, v, out] = plan.tensors;
  bool fits = q.sizes[2] == out.sizes[2] && k.sizes[2] == v.sizes[2] &&
              q.sizes[3] == k.sizes[3] && v.sizes[3] == out.sizes[3];
  for (const ImageDescriptor& each : plan.tensors) {
    fits &= each.rank == 4 && each.dtype == q.dtype &&
            each.sizes[0] == q.sizes[0] && each.sizes[1] == q.sizes[1];
    // The kernels load 16 bytes at a time.
    if (each.strides[3] != 1 ||
        (each.sizes[3] | each.strides[0] | each.strides[1] | each.strides[2]) %
                8 !=
            0)
      return Unimplemented("the library has no plan for these strides");
  }
  if (!fits)
    return absl::InternalError("the attention's tensors do not fit together");
  return Choices{
      std::make_shared<ReferenceRoutine>([plan](const CallOperands& at) {
        const auto& sizes = plan.tensors[0].sizes;
        for (int64_t i = 0; i < int64_t{sizes[0]} * sizes[1]; ++i)
          AttendInHead(plan, at, i / sizes[1], i % sizes[1]);
      })};
}

absl::StatusOr<Choices> ChoicesFor(const MatMulCall& call,
                                   const SimulatedMachine& /*machine*/) {
  ASSIGN_OR_RETURN(auto routine, ReferenceRoutine::Create(call));
  return Choices{std::move(routine)};
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Routine>> PrepareReferencePlan(
    const LibraryPlan& plan, int choice, const SimulatedMachine& machine) {
  if (machine.refuses_plans) return Unimplemented("the library has no plans");
  ASSIGN_OR_RETURN(
      const Choices choices,
      std::visit([&](const auto& what) { return ChoicesFor(what, machine); },
                 plan.what));
  if (choice >= std::ssize(choices))
    return absl::OutOfRangeError("the library has no more choices");
  return choices[choice];
}

}  // namespace stepscope
