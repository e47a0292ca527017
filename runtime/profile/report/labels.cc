#include "runtime/profile/report/labels.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "proto/tensorflow/tensor_shape.pb.h"
#include "proto/tensorflow/types.pb.h"
#include "runtime/core/dtype.h"
#include "runtime/trace/traced_tensor.h"

namespace stepscope {

bool IsCallScope(std::string_view scope) {
  absl::ConsumePrefix(&scope, "Stateful");
  return scope == "PartitionedCall";
}

std::string ShortName(std::string_view name) {
  std::vector<std::string_view> scopes = absl::StrSplit(name, '/');
  const std::string_view last = scopes.back();
  scopes.pop_back();
  std::erase_if(scopes, IsCallScope);
  scopes.push_back(last);
  return absl::StrJoin(scopes, "/");
}

std::string DTypeLabel(tensorflow::DataType dtype) {
  constexpr int kReferenceOffset =
      tensorflow::DT_FLOAT_REF - tensorflow::DT_FLOAT;
  return dtype > kReferenceOffset
             ? DTypeName(static_cast<DType>(dtype - kReferenceOffset)) + "_ref"
             : DTypeName(static_cast<DType>(dtype));
}

std::string TensorLabel(tensorflow::DataType dtype,
                        const tensorflow::TensorShapeProto& shape) {
  std::string dims = shape.unknown_rank() ? "..." : "";
  for (const auto& dim : shape.dim()) {
    absl::StrAppend(&dims, dims.empty() ? "" : ",",
                    dim.size() < 0 ? "?" : absl::StrCat(dim.size()));
  }
  return absl::StrCat(DTypeLabel(dtype), "[", dims, "]");
}

std::string TensorLabel(const proto::TracedTensor& tensor) {
  return TensorLabel(tensor.dtype(), ShapeOf(tensor));
}

}  // namespace stepscope
