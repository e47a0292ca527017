// The functions that an eager client has registered. Most are for the client's
// local ops and never run here, so a function is imported only when it is
// called.

#ifndef STEPSCOPE_DAEMON_EAGER_FUNCTION_STORE_H_
#define STEPSCOPE_DAEMON_EAGER_FUNCTION_STORE_H_

#include <memory>
#include <mutex>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "proto/tensorflow/eager_service.pb.h"
#include "proto/tensorflow/graph.pb.h"

namespace stepscope {

// Thread-safe. A function that was registered twice must be removed twice.
class FunctionStore {
 public:
  void Register(const tensorflow::eager::RegisterFunctionOp& function);
  // Returns whether the function is now gone.
  bool Remove(const std::string& name);

  // Returns a graph without nodes, whose library has every function that the
  // operation may call.
  tensorflow::GraphDef LibraryOf(
      const tensorflow::eager::Operation& operation) const;

 private:
  struct Entry {
    tensorflow::eager::RegisterFunctionOp function;
    int registrations = 0;
  };

  mutable std::mutex mutex_;
  absl::flat_hash_map<std::string, Entry> entries_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_EAGER_FUNCTION_STORE_H_
