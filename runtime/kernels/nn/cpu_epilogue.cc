#include "runtime/kernels/nn/cpu_epilogue.h"

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include "runtime/kernels/math/float_loops.h"
#include "runtime/kernels/nn/precision.h"
#include "runtime/ops/evaluate.h"

namespace stepscope {
namespace {

// Calls `visit(first element, rows)` for a few rows of channels at a time, so
// that they stay in the cache from one part of an epilogue to the next.
void ForEachBand(const Tensor& tensor, IntraOpPool& pool,
                 absl::FunctionRef<void(int64_t, int64_t)> visit) {
  if (tensor.num_elements() == 0) return;
  const int64_t channels = tensor.shape().back();
  const int64_t band = 1 + 4096 / channels;
  pool.ParallelFor(tensor.num_elements() / channels,
                   static_cast<double>(channels),
                   [&](int64_t begin, int64_t end) {
                     for (int64_t row = begin; row < end; row += band)
                       visit(row * channels, std::min(band, end - row));
                   });
}

// Replaces each value by the nearest one that `dtype` has.
void RoundTo(DType dtype, float* values, int64_t count) {
  if (dtype == DType::kFloat32) return;
  const FloatUnaryLoops& casts = BestFloatUnaryLoops();
  const bool is_float16 = dtype == DType::kFloat16;
  const UnaryLoop narrow = is_float16 ? casts.to_float16 : casts.to_bfloat16;
  const UnaryLoop widen = is_float16 ? casts.from_float16 : casts.from_bfloat16;
  std::array<uint16_t, 1024> halves;
  for (int64_t first = 0; first < count; first += std::ssize(halves)) {
    const int64_t length = std::min<int64_t>(std::ssize(halves), count - first);
    narrow(values + first, halves.data(), length);
    widen(halves.data(), values + first, length);
  }
}

void RoundTo(DType /*dtype*/, double* /*values*/, int64_t /*count*/) {}

template <typename T>
void ApplyStep(char step, const T* operands, T* values, int64_t count) {
  const auto apply = [&](auto operation) {
    std::transform(values, values + count, operands, values, operation);
  };
  if (step == '+') {
    apply(std::plus<>());
  } else if (step == '*') {
    apply(std::multiplies<>());
  } else {
    apply(std::divides<>());
  }
}

}  // namespace

absl::StatusOr<CpuEpilogue> CpuEpilogue::Create(
    const ContractionDescriptor& descriptor) {
  CpuEpilogue result(descriptor);
  const std::optional<BoundExpression>& activation =
      descriptor.epilogue->activation;
  if (!activation) return result;
  ASSIGN_OR_RETURN(result.activation_,
                   ElementFunction::Create(*activation, descriptor.sum_type));
  if (const std::optional<ClampBounds> clamp = AsClamp(activation->Program())) {
    result.clamp_.low = static_cast<float>(clamp->low);
    result.clamp_.high = static_cast<float>(clamp->high);
  } else {
    result.late_activation_ = {result.activation_};
  }
  return result;
}

TileEpilogue CpuEpilogue::InRegisters(const KernelContext& context,
                                      int64_t channels) const {
  return {epilogue_.steps,
          context.input(Epilogue::kOperandsInput).data<float>(),
          channels,
          epilogue_.has_addend
              ? context.input(Epilogue::kAddendInput).data<float>()
              : nullptr,
          clamp_.low,
          clamp_.high};
}

template <typename T>
void CpuEpilogue::ApplyInPlace(const Epilogue& part, const Tensor& operands,
                               const Tensor& addend, Tensor& values,
                               IntraOpPool& pool) const {
  const int64_t channels = values.shape().back();
  ForEachBand(values, pool, [&](int64_t first, int64_t rows) {
    T* band = values.mutable_data<T>() + first;
    const int64_t count = rows * channels;
    RoundTo(result_type_, band, count);
    for (int64_t step = 0; step < std::ssize(part.steps); ++step) {
      for (int64_t row = 0; row < rows; ++row)
        ApplyStep(part.steps[step], operands.data<T>() + step * channels,
                  band + row * channels, channels);
      if (part.RoundsAfter(step)) RoundTo(result_type_, band, count);
    }
    if (part.has_addend) {
      ApplyStep('+', addend.data<T>() + first, band, count);
      RoundTo(result_type_, band, count);
    }
    if (part.activation) activation_->Apply(band, band, count);
  });
}

absl::StatusOr<Tensor> CpuEpilogue::ApplyTo(
    Tensor sums, const KernelContext& context) const {
  const StepResources& resources = context.resources();
  const Tensor& operands = context.input(Epilogue::kOperandsInput);
  Tensor addend;
  if (epilogue_.has_addend) {
    ASSIGN_OR_RETURN(
        addend,
        CastTo(sums.dtype(), context.input(Epilogue::kAddendInput), resources));
  }
  const auto apply = [&](const Epilogue& part) {
    if (sums.dtype() == DType::kFloat64) {
      ApplyInPlace<double>(part, operands, addend, sums, resources.pool);
    } else {
      ApplyInPlace<float>(part, operands, addend, sums, resources.pool);
    }
  };
  if (!epilogue_.has_addend || addend.shape() == sums.shape()) {
    apply(epilogue_);
    return sums;
  }
  apply(epilogue_.StepsOnly());
  ASSIGN_OR_RETURN(std::vector<Tensor> added,
                   Evaluate("AddV2", {}, {sums, addend}, resources));
  sums = std::move(added[0]);
  apply(epilogue_.ActivationOnly());
  return sums;
}

void FinishSums(const Tensor& sums, const TileEpilogue& epilogue,
                const LateActivation& activation, Tensor& output,
                IntraOpPool& pool) {
  const int64_t channels = output.shape().back();
  ForEachBand(output, pool, [&](int64_t first, int64_t rows) {
    float* results = output.mutable_data<float>() + first;
    BestMatMulLoops().finish_rows(sums.data<float>() + first, rows, channels,
                                  results, epilogue.At(first, 0));
    activation.Apply(results, rows * channels);
  });
}

}  // namespace stepscope
