// The daemon's --config: values for the fields that a session leaves unset.

#ifndef STEPSCOPE_DAEMON_STATE_DEFAULT_OPTIONS_H_
#define STEPSCOPE_DAEMON_STATE_DEFAULT_OPTIONS_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/options/option_paths.h"

namespace stepscope {

class DefaultOptions {
 public:
  explicit DefaultOptions(const proto::Options& defaults)
      : fields_(ListSetOptions(defaults)) {}

  bool Sets(std::string_view path) const;

  // A field of `own` wins even if it was set to zero, and a list wins whole.
  absl::StatusOr<proto::Options> ApplyTo(proto::Options own) const;

 private:
  std::vector<SetField> fields_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_STATE_DEFAULT_OPTIONS_H_
