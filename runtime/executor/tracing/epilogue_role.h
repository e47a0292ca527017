// Tells a plan's report what an op can be in a fused convolution or matmul.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_TRACING_EPILOGUE_ROLE_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_TRACING_EPILOGUE_ROLE_H_

#include <string_view>

#include "proto/stepscope/plan.pb.h"
#include "runtime/ops/traits_of.h"
#include "runtime/passes/ir/op_names.h"

namespace stepscope {

inline proto::EpilogueRole EpilogueRoleOf(std::string_view op) {
  using op_traits::kActivation, op_traits::kAddition, op_traits::kBatchNorm,
      op_traits::kMultiplication;
  const OpTraits traits = TraitsOf(op);
  if (traits.Has(op_traits::kTakesEpilogue)) return proto::EPILOGUE_ROLE_HOST;
  const bool is_step =
      op == op_names::kBiasAdd ||
      traits.Has(kActivation | kAddition | kBatchNorm | kMultiplication);
  return is_step ? proto::EPILOGUE_ROLE_STEP : proto::EPILOGUE_ROLE_NONE;
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_TRACING_EPILOGUE_ROLE_H_
