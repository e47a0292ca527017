// The resources that outlive a step, such as variables and tables, by name.

#ifndef STEPSCOPE_RUNTIME_OPS_RESOURCE_STORE_H_
#define STEPSCOPE_RUNTIME_OPS_RESOURCE_STORE_H_

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "runtime/core/tensor.h"

namespace stepscope {

// Thread-safe. A kernel looks its resource up once, when it is made.
class ResourceStore {
 public:
  using Make = absl::FunctionRef<absl::StatusOr<std::shared_ptr<Object>>()>;

  // Returns the resource tensor of this name, and calls `make` if there is none
  // yet. An existing resource may be of a different kind than `make` would
  // create, so the caller must check.
  absl::StatusOr<Tensor> FindOrCreate(std::string_view container,
                                      std::string_view name, Make make);

  // Forgets a container's resources. A kernel that has already looked up a
  // resource keeps using it.
  void Clear(std::string_view container);

 private:
  std::mutex mutex_;
  std::map<std::pair<std::string, std::string>, Tensor> resources_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_OPS_RESOURCE_STORE_H_
