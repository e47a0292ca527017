#include "runtime/trace/waiting_ops.h"

#include <algorithm>
#include <initializer_list>

namespace stepscope {
namespace {

bool StartsWithAny(std::string_view name,
                   std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(
      prefixes, [&](std::string_view each) { return name.starts_with(each); });
}

}  // namespace

bool IsInputOp(std::string_view op) {
  return StartsWithAny(
      op, {"IteratorGetNext", "MultiDeviceIteratorGetNext", "QueueDequeue"});
}

bool IsCollective(std::string_view op_or_kernel) {
  return StartsWithAny(
      op_or_kernel,
      {"CollectiveReduce", "CollectiveGather", "CollectiveBcast",
       "CollectiveAllToAll", "Nccl", "nccl", "Horovod", "c10d::", "gloo:"});
}

}  // namespace stepscope
