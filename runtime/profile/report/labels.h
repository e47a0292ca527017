// How tensors and devices are spelled in reports and views. DeviceLabel comes
// from the trace library, which orders lanes by it.

#ifndef STEPSCOPE_RUNTIME_PROFILE_REPORT_LABELS_H_
#define STEPSCOPE_RUNTIME_PROFILE_REPORT_LABELS_H_

#include <string>
#include <string_view>

#include "runtime/trace/device_label.h"

namespace tensorflow {
enum DataType : int;
class TensorShapeProto;
}  // namespace tensorflow

namespace stepscope {

namespace proto {
class TracedTensor;
}

// Whether one level of a name is the scope of a function's call.
bool IsCallScope(std::string_view scope);

// A node's name without the call scopes that TensorFlow 2 wraps around every
// layer, which would leave a label no room for the rest.
std::string ShortName(std::string_view name);

// "float32".
std::string DTypeLabel(tensorflow::DataType dtype);

// "float32[1,?,3]", or "float32[...]" if the rank is unknown.
std::string TensorLabel(tensorflow::DataType dtype,
                        const tensorflow::TensorShapeProto& shape);
std::string TensorLabel(const proto::TracedTensor& tensor);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PROFILE_REPORT_LABELS_H_
