// Runs the host's compiler, and the programs that it builds.

#ifndef STEPSCOPE_RUNTIME_DEVICES_SIMULATED_CHILD_PROCESS_H_
#define STEPSCOPE_RUNTIME_DEVICES_SIMULATED_CHILD_PROCESS_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace stepscope {

// A file that has no name, and that goes when this object or the process does.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view contents = "");
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile();

  int descriptor() const { return descriptor_; }
  // This path is valid in this process, and for starting a child.
  std::string path() const;
  std::string Read() const;

 private:
  const int descriptor_;
};

// Waits for the program to end. If it fails, the error quotes what it printed.
absl::Status RunChildProcess(std::vector<std::string> command,
                             std::vector<std::string> environment,
                             const MemoryFile& input);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_SIMULATED_CHILD_PROCESS_H_
