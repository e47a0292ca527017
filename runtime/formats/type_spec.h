// Reads the description of a composite tensor, such as a ragged one.

#ifndef STEPSCOPE_RUNTIME_FORMATS_TYPE_SPEC_H_
#define STEPSCOPE_RUNTIME_FORMATS_TYPE_SPEC_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace stepscope {

// Returns the name of the class in a serialised CompositeTensorVariantMetadata,
// such as "RAGGED_TENSOR_SPEC".
absl::StatusOr<std::string> TypeSpecClassIn(std::string_view metadata);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_FORMATS_TYPE_SPEC_H_
