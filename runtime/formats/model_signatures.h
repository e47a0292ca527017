// The signatures of a MetaGraph, and which one to call.

#ifndef STEPSCOPE_RUNTIME_FORMATS_MODEL_SIGNATURES_H_
#define STEPSCOPE_RUNTIME_FORMATS_MODEL_SIGNATURES_H_

#include <string_view>

#include "absl/status/status.h"
#include "runtime/formats/model.h"

namespace tensorflow {
class MetaGraphDef;
}  // namespace tensorflow

namespace stepscope {

// Adds them to `model`, which has the MetaGraph's graph. Leaves out those that
// only name an init or a train op and, with a note, any that are faulty.
void ImportSignatures(const tensorflow::MetaGraphDef& def, Model& model);

// With no `name`, chooses "serving_default", the only one with outputs, the
// only one with both inputs and outputs, or else none.
absl::Status ChooseSignature(std::string_view name, Model& model);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_FORMATS_MODEL_SIGNATURES_H_
