// Tensors as they travel between tasks, where they may also be resources,
// tensor lists and optionals.

#ifndef STEPSCOPE_DAEMON_CLUSTER_WIRE_TENSORS_H_
#define STEPSCOPE_DAEMON_CLUSTER_WIRE_TENSORS_H_

#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "runtime/core/tensor.h"

namespace tensorflow {
class TensorProto;
}  // namespace tensorflow

namespace stepscope {

// The handle of a variable, a table or a queue that another task holds.
struct ForeignResource final : Object {
  std::string_view kind() const override { return description; }

  std::string device;
  std::string description;
  // The ResourceHandleProto, as it came.
  std::string handle;
};

// Thread-safe. A resource that leaves gets a name, by which it can come back
// for as long as something else here holds it.
class WireTensors {
 public:
  explicit WireTensors(Allocator& allocator) : allocator_(allocator) {}

  // `device` is where a resource says that it is.
  absl::Status Write(const Tensor& tensor, std::string_view device,
                     tensorflow::TensorProto& proto);
  absl::StatusOr<Tensor> Read(const tensorflow::TensorProto& proto);

  void DropUnused();

 private:
  absl::StatusOr<Tensor> ReadResource(const tensorflow::TensorProto& proto);

  Allocator& allocator_;
  std::mutex mutex_;
  absl::flat_hash_map<const Object*, std::string> names_;
  absl::flat_hash_map<std::string, Tensor> resources_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_CLUSTER_WIRE_TENSORS_H_
