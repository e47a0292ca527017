// How tensors and devices are spelled in reports and views.

#ifndef STEPSCOPE_RUNTIME_PROFILE_REPORT_LABELS_H_
#define STEPSCOPE_RUNTIME_PROFILE_REPORT_LABELS_H_

#include <string>
#include <string_view>

namespace tensorflow {
enum DataType : int;
class TensorShapeProto;
}  // namespace tensorflow

namespace stepscope {

// "float32".
std::string DTypeLabel(tensorflow::DataType dtype);

// "float32[1,?,3]", or "float32[...]" if the rank is unknown.
std::string TensorLabel(tensorflow::DataType dtype,
                        const tensorflow::TensorShapeProto& shape);

// "CPU:0" for "/job:localhost/replica:0/task:0/device:CPU:0". A device of any
// other task keeps its full name.
std::string DeviceLabel(std::string_view device);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PROFILE_REPORT_LABELS_H_
