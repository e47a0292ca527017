// Converts between the shapes in a trace and TensorFlow's.

#ifndef STEPSCOPE_RUNTIME_TRACE_TRACED_TENSOR_H_
#define STEPSCOPE_RUNTIME_TRACE_TRACED_TENSOR_H_

#include "proto/stepscope/trace.pb.h"
#include "proto/tensorflow/tensor_shape.pb.h"

namespace stepscope {

inline tensorflow::TensorShapeProto ShapeOf(const proto::TracedTensor& tensor) {
  tensorflow::TensorShapeProto shape;
  for (const int64_t size : tensor.dims()) shape.add_dim()->set_size(size);
  shape.set_unknown_rank(tensor.has_unknown_rank());
  return shape;
}

inline void SetShape(const tensorflow::TensorShapeProto& shape,
                     proto::TracedTensor& tensor) {
  for (const auto& dim : shape.dim()) tensor.add_dims(dim.size());
  tensor.set_has_unknown_rank(shape.unknown_rank());
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_TRACE_TRACED_TENSOR_H_
