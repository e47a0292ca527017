#include "runtime/runner/compare_outputs.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "runtime/kernels/gpu/twins.h"

namespace stepscope {
namespace {

// Returns the position of the second run's output that goes with the first's.
int PartnerOf(const proto::Run& first, int index, const proto::Run& second) {
  const proto::TensorSpec& output = first.outputs(index);
  for (const auto field : {&proto::TensorSpec::key, &proto::TensorSpec::name}) {
    const auto text = std::mem_fn(field);
    const auto found = std::ranges::find(second.outputs(), text(output), text);
    if (!text(output).empty() && found != second.outputs().end())
      return static_cast<int>(found - second.outputs().begin());
  }
  return index;
}

}  // namespace

OutputDifference CompareOutput(const Tensor& got, const Tensor& want,
                               double tolerance) {
  if (got.dtype() != want.dtype() || got.shape() != want.shape())
    return {INFINITY, absl::StrCat("is ", got.Describe(), " instead of ",
                                   want.Describe())};
  const TwinComparison comparison =
      CompareTwins({got}, {want}, MatMulPrecision::kFloat32);
  const double difference = comparison.difference;
  if (comparison.tolerance == 0)
    return {difference, comparison.fault.empty() ? "" : "has other values"};
  // One rounding of a 16-bit float can exceed the user's tolerance.
  if (DTypeSize(got.dtype()) == 2)
    tolerance = std::max(tolerance, comparison.tolerance);
  if (difference <= tolerance) return {difference};
  return {difference,
          absl::StrFormat("is off by %.2g of its largest value, above %g",
                          difference, tolerance)};
}

proto::OutputAgreement CompareOutputs(FetchedOutputs first,
                                      FetchedOutputs second) {
  proto::OutputAgreement agreement;
  if (first.values.empty() || first.values.size() != second.values.size()) {
    agreement.set_reason(absl::StrCat("the steps fetch ", first.values.size(),
                                      " and ", second.values.size(),
                                      " tensors"));
    return agreement;
  }
  agreement.set_verdict(proto::OutputAgreement::AGREE);
  for (int i = 0; i < std::ssize(first.values); ++i) {
    const auto [difference, fault] =
        CompareOutput(second.values[PartnerOf(first.run, i, second.run)],
                      first.values[i], kUsualOutputTolerance);
    if (!fault.empty() &&
        (agreement.reason().empty() || difference > agreement.difference())) {
      agreement.set_verdict(proto::OutputAgreement::DIFFER);
      agreement.set_reason(
          absl::StrCat("'", first.run.outputs(i).name(), "' ", fault));
    }
    agreement.set_difference(std::max(agreement.difference(), difference));
  }
  return agreement;
}

}  // namespace stepscope
