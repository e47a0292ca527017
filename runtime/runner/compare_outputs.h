// Says whether two runs of a step fetched the same values.

#ifndef STEPSCOPE_RUNTIME_RUNNER_COMPARE_OUTPUTS_H_
#define STEPSCOPE_RUNTIME_RUNNER_COMPARE_OUTPUTS_H_

#include <string>

#include "absl/types/span.h"
#include "proto/stepscope/run.pb.h"
#include "runtime/core/tensor.h"

namespace stepscope {

// How far a float output may move, relative to its largest value, unless the
// user says otherwise.
inline constexpr double kUsualOutputTolerance = 1e-3;

struct OutputDifference {
  // As in proto::OutputAgreement.
  double difference = 0;
  // Such as "has other values". Empty if they agree.
  std::string fault;
};

// Only floats may differ at all.
OutputDifference CompareOutput(const Tensor& got, const Tensor& want,
                               double tolerance);

// The outputs of one run's first step.
struct FetchedOutputs {
  const proto::Run& run;
  absl::Span<const Tensor> values;
};

// Outputs are paired by their signature's keys, or else by their names, or else
// by their order.
proto::OutputAgreement CompareOutputs(FetchedOutputs first,
                                      FetchedOutputs second);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_RUNNER_COMPARE_OUTPUTS_H_
