// What a session gives to the kernels that keep state or touch files.

#ifndef STEPSCOPE_RUNTIME_OPS_KERNEL_HOST_H_
#define STEPSCOPE_RUNTIME_OPS_KERNEL_HOST_H_

#include <memory>
#include <string>

#include "runtime/ops/file_access.h"
#include "runtime/ops/kernel.h"
#include "runtime/ops/resource_store.h"

namespace stepscope {

class BackgroundWork;
class DeadlockDetector;
class StageLog;

// The host outlives the kernels. Only a stateful op may use it.
struct KernelHost {
  // The resources that other sessions may also see.
  ResourceStore& shared_resources;
  ResourceStore& own_resources;
  const FileAccess& files;
  // Null if a future step could end a kernel's wait, as in a TensorFlow
  // client's session. A deadlock cannot be detected then.
  std::shared_ptr<DeadlockDetector> deadlocks;
  // These two serve input pipelines, and are null outside a session.
  std::shared_ptr<BackgroundWork> background;
  std::shared_ptr<StageLog> stage_log;
  // The full name of the session's CPU.
  std::string cpu_name;
  // Whether a step that would fail at the end of a dataset begins the dataset
  // again, so that any number of steps can be timed.
  bool restarts_iterators = false;
};

// Like WithAttrs, for a stateful op that uses the host.
template <absl::Status (*Run)(KernelContext&, const Attrs&, const KernelHost&)>
absl::StatusOr<std::unique_ptr<Kernel>> WithHost(const KernelSpec& spec) {
  return MakeClosureKernel(
      [attrs = spec.attrs, host = spec.host](KernelContext& context) {
        return Run(context, attrs, *host);
      });
}

// The shared name that asks for a new resource in every run.
inline constexpr std::string_view kAnonymousName =
    "cd2c89b7-88b7-44c8-ad83-06c2a9158347";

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
