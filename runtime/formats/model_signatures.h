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

// Adds the signatures of `def` to `model`, which must have the MetaGraph's
// graph. Skips signatures that only name an init or a train op. Also skips
// invalid signatures, with a note.
void ImportSignatures(const tensorflow::MetaGraphDef& def, Model& model);

// If `name` is empty, this chooses "serving_default", or else "__call__", or
// else the only signature with outputs, or else the only signature with both
// inputs and outputs. If there is no such signature, it chooses none.
absl::Status ChooseSignature(std::string_view name, Model& model);

// If no signature is chosen, chooses the one that looks most like inference,
// and adds a note.
void GuessSignature(Model& model);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_FORMATS_MODEL_SIGNATURES_H_
