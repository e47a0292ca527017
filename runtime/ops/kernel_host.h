// What a session gives to the kernels that keep state or touch files.

#ifndef STEPSCOPE_RUNTIME_OPS_KERNEL_HOST_H_
#define STEPSCOPE_RUNTIME_OPS_KERNEL_HOST_H_

#include <memory>

#include "runtime/ops/file_access.h"
#include "runtime/ops/kernel.h"
#include "runtime/ops/resource_store.h"

namespace stepscope {

class DeadlockDetector;

// The host outlives the kernels. Only a stateful op may use it.
struct KernelHost {
  // The resources that other sessions may also see.
  ResourceStore& shared_resources;
  ResourceStore& own_resources;
  const FileAccess& files;
  // Null if a future step could end a kernel's wait, as in a TensorFlow
  // client's session. A deadlock cannot be detected then.
  std::shared_ptr<DeadlockDetector> deadlocks;
};

// Finds or creates the resource that a node's `container` and `shared_name`
// attributes name. If `shared_name` is empty, the resource takes the node's
// name, and is private to the session unless `share_by_node_name` is set.
inline absl::StatusOr<Tensor> ResourceOfNode(const KernelSpec& spec,
                                             bool share_by_node_name,
                                             ResourceStore::Make make) {
  const std::string& shared_name = spec.attrs.String("shared_name");
  ResourceStore& store = shared_name.empty() && !share_by_node_name
                             ? spec.host->own_resources
                             : spec.host->shared_resources;
  return store.FindOrCreate(spec.attrs.String("container"),
                            shared_name.empty() ? spec.node_name : shared_name,
                            make);
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_OPS_KERNEL_HOST_H_
