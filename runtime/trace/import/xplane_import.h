// Reads what the profiler of TensorFlow 2 saves as an .xplane.pb.

#ifndef STEPSCOPE_RUNTIME_TRACE_IMPORT_XPLANE_IMPORT_H_
#define STEPSCOPE_RUNTIME_TRACE_IMPORT_XPLANE_IMPORT_H_

#include "proto/stepscope/run.pb.h"
#include "proto/tensorflow/xplane.pb.h"

namespace stepscope {

// Adds the ops on the host's threads and the kernels on the GPUs' streams. A
// step begins at each event with a step_num; without any, all is one step.
void ImportXSpace(const tensorflow::profiler::XSpace& space, proto::Run& run);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_TRACE_IMPORT_XPLANE_IMPORT_H_
