// Finds the op in the user's program that one of XLA's instructions or kernels
// was compiled from.

#ifndef STEPSCOPE_RUNTIME_TRACE_IMPORT_XLA_SOURCES_H_
#define STEPSCOPE_RUNTIME_TRACE_IMPORT_XLA_SOURCES_H_

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"

namespace stepscope {

struct XlaSource {
  // The name in the user's program, or else XLA's own name.
  std::string node;
  std::string op;
  // Whether it is a call, a loop or a branch, which only runs other ops.
  bool has_body = false;
};

class XlaProgram {
 public:
  // A damaged or empty HloProto gives a program that knows no instruction.
  explicit XlaProgram(std::string_view hlo_proto);

  // Returns null if there is no such instruction.
  const XlaSource* Find(std::string_view instruction) const;

  // XLA launches many instructions as one CUDA graph, whose kernels say only
  // their own names. This follows the program's schedule to find the source of
  // each of one launch's kernels, or null where that is in doubt. `position`
  // carries the place in the schedule from one launch to the next.
  std::vector<const XlaSource*> Follow(
      absl::Span<const std::string_view> kernels, int& position) const;

 private:
  // An instruction that launches something.
  struct Launch {
    const XlaSource* source = nullptr;
    bool calls_library = false;
  };

  // The first place at or after `position` that has the kernel, or -1.
  int NextPlaceOf(std::string_view kernel, int position) const;

  std::map<std::string, XlaSource, std::less<>> sources_;
  std::vector<Launch> schedule_;
  // The places in the schedule that run each generated kernel, in order.
  absl::flat_hash_map<std::string, std::vector<int>> places_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_TRACE_IMPORT_XLA_SOURCES_H_
