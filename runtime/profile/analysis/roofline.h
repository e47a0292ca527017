// How close a GPU's kernels come to the peaks that were measured on that GPU.

#ifndef STEPSCOPE_RUNTIME_PROFILE_ANALYSIS_ROOFLINE_H_
#define STEPSCOPE_RUNTIME_PROFILE_ANALYSIS_ROOFLINE_H_

#include <optional>
#include <string_view>

#include "runtime/profile/analysis/op_table.h"

namespace stepscope {

// The device has its full name.
bool IsGpu(std::string_view device);

// The least time that the node's arithmetic or its memory traffic would take at
// the GPU's peaks, as a share of the time that the node took. Data that stays
// in the GPU's cache can bring it above 1. It is unknown for a node on the CPU,
// and in a run without GPU peaks.
std::optional<double> ShareOfPeak(const proto::Run& run, const NodeRow& row);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PROFILE_ANALYSIS_ROOFLINE_H_
