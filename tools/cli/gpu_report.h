// What `doctor` and `verify` print for people.

#ifndef STEPSCOPE_TOOLS_CLI_GPU_REPORT_H_
#define STEPSCOPE_TOOLS_CLI_GPU_REPORT_H_

#include <string>

#include "proto/stepscope/inspector.pb.h"

namespace stepscope {

int CountFaults(const proto::GpuComparisons& report);

// Empty if no GPU is skipped.
std::string SkippedGpusReport(
    const google::protobuf::RepeatedPtrField<std::string>& reasons);

std::string KernelsReport(const proto::GpuComparisons& report);
std::string VerificationReport(const proto::GpuComparisons& report);

}  // namespace stepscope

#endif  // STEPSCOPE_TOOLS_CLI_GPU_REPORT_H_
