// A dataset's function may have nodes on another task: a Python generator's
// runs on the client. A plan of this task cannot hold those nodes, so the
// function is planned across the cluster by itself, and a stand-in calls that
// plan.

#ifndef STEPSCOPE_DAEMON_EAGER_SPANNING_FUNCTIONS_H_
#define STEPSCOPE_DAEMON_EAGER_SPANNING_FUNCTIONS_H_

#include <memory>
#include <vector>

#include "daemon/cluster/master.h"

namespace stepscope {

// Whether the device is one that only another task has.
bool IsOfOtherTask(std::string_view device, std::string_view own_task,
                   const Master& master);

// Replaces each such function of `library` that `operation`, or a function of
// the library, gives to an op that owns its calls. The result must be kept for
// as long as kernels may be made from the library.
absl::StatusOr<std::shared_ptr<void>> ReplaceSpanningFunctions(
    const Node& operation, std::string_view own_task,
    const std::shared_ptr<Master>& master, Allocator& allocator,
    tensorflow::GraphDef& library);

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_EAGER_SPANNING_FUNCTIONS_H_
