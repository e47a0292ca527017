// One group, apart from the program that it belongs to.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_CHECKS_GROUP_ALONE_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_CHECKS_GROUP_ALONE_H_

#include <string>

#include "runtime/devices/gpu/program/schedule.h"

namespace stepscope {

// The result's parameters are the group's inputs, and its outputs the group's.
GpuProgram ProgramOfGroup(const GpuProgram& program, const Group& group);

// Returns the same text for LibraryGroups that make the same call for the same
// values, in any program and any process.
std::string DescribeLibraryGroup(const GpuProgram& program, const Group& group);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_CHECKS_GROUP_ALONE_H_
