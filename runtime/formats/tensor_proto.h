// Tensors, shapes and dtypes to and from TensorFlow's messages.

#ifndef STEPSCOPE_RUNTIME_FORMATS_TENSOR_PROTO_H_
#define STEPSCOPE_RUNTIME_FORMATS_TENSOR_PROTO_H_

#include "absl/status/statusor.h"
#include "runtime/core/tensor.h"
#include "runtime/graph/literal.h"

namespace tensorflow {
enum DataType : int;
class TensorProto;
class TensorShapeProto;
}  // namespace tensorflow

namespace stepscope {

// A reference type gives the type that it refers to.
DType DTypeFromProto(tensorflow::DataType type);
tensorflow::DataType DTypeToProto(DType dtype);

// Dimensions and the rank may be unknown.
absl::StatusOr<Shape> ShapeFromProto(const tensorflow::TensorShapeProto& proto);
void ShapeToProto(const Shape& shape, tensorflow::TensorShapeProto& proto);

// Both accept either tensor_content or a typed list, such as float_val. The
// last value of a short list repeats to fill the shape.
absl::StatusOr<Literal> LiteralFromProto(const tensorflow::TensorProto& proto,
                                         Allocator& allocator);
absl::StatusOr<Tensor> TensorFromProto(
    const tensorflow::TensorProto& proto,
    Allocator& allocator = DefaultAllocator());

void TensorToProto(const Tensor& tensor, tensorflow::TensorProto& proto);

// The same for a serialised TensorProto, which a kernel can handle. The tensor
// must not hold objects.
absl::StatusOr<std::string> TensorToBytes(const Tensor& tensor);
absl::StatusOr<Tensor> TensorFromBytes(std::string_view bytes,
                                       Allocator& allocator);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_FORMATS_TENSOR_PROTO_H_
