#include "runtime/formats/attr_export.h"

#include "proto/tensorflow/node_def.pb.h"
#include "runtime/formats/tensor_proto.h"

namespace stepscope {
namespace {

void ExportLiteral(const Literal& literal, int64_t max_bytes,
                   tensorflow::TensorProto& proto) {
  const int size = DTypeSize(literal.dtype());
  if (size > 0 && literal.shape().num_elements() <= max_bytes / size) {
    if (const absl::StatusOr<Tensor> tensor =
            literal.ToTensor(DefaultAllocator());
        tensor.ok())
      return TensorToProto(*tensor, proto);
  }
  proto.set_dtype(DTypeToProto(literal.dtype()));
  ShapeToProto(literal.shape(), *proto.mutable_tensor_shape());
}

tensorflow::AttrValue::ListValue AsList(const AttrValue& value,
                                        int64_t max_bytes) {
  tensorflow::AttrValue::ListValue list;
  for (const int64_t each : value.values<int64_t>()) list.add_i(each);
  for (const float each : value.values<float>()) list.add_f(each);
  for (const bool each : value.values<bool>()) list.add_b(each);
  for (const std::string& each : value.values<std::string>()) list.add_s(each);
  for (const DType each : value.values<DType>())
    list.add_type(DTypeToProto(each));
  for (const Shape& each : value.values<Shape>())
    ShapeToProto(each, *list.add_shape());
  for (const Literal& each : value.values<Literal>())
    ExportLiteral(each, max_bytes, *list.add_tensor());
  for (const auto& each : value.values<AttrValue::Function>())
    list.add_func()->set_name(each.name);
  return list;
}

void SetToOnlyItem(const tensorflow::AttrValue::ListValue& list,
                   tensorflow::AttrValue& proto) {
  if (list.i_size() > 0) proto.set_i(list.i(0));
  if (list.f_size() > 0) proto.set_f(list.f(0));
  if (list.b_size() > 0) proto.set_b(list.b(0));
  if (list.s_size() > 0) proto.set_s(list.s(0));
  if (list.type_size() > 0) proto.set_type(list.type(0));
  if (list.shape_size() > 0) *proto.mutable_shape() = list.shape(0);
  if (list.tensor_size() > 0) *proto.mutable_tensor() = list.tensor(0);
  if (list.func_size() > 0) *proto.mutable_func() = list.func(0);
}

}  // namespace

void ExportNodeAttrs(const Attrs& attrs, int64_t max_tensor_bytes,
                     tensorflow::NodeDef& node) {
  for (const auto& [name, value] : attrs.entries()) {
    tensorflow::AttrValue& proto = (*node.mutable_attr())[name];
    if (value.is_list()) {
      *proto.mutable_list() = AsList(value, max_tensor_bytes);
    } else {
      SetToOnlyItem(AsList(value, max_tensor_bytes), proto);
    }
  }
}

}  // namespace stepscope
