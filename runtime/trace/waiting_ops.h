// The ops whose time is a wait for something else. A trace has only the names
// of its ops, which may be another framework's, so these go by name.

#ifndef STEPSCOPE_RUNTIME_TRACE_WAITING_OPS_H_
#define STEPSCOPE_RUNTIME_TRACE_WAITING_OPS_H_

#include <string_view>

namespace stepscope {

// Whether the op takes the step's input from an iterator or a queue.
bool IsInputOp(std::string_view op);

// Whether the op or the GPU kernel exchanges tensors with other tasks.
bool IsCollective(std::string_view op_or_kernel);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_TRACE_WAITING_OPS_H_
