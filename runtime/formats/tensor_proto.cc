#include "runtime/formats/tensor_proto.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "google/protobuf/io/coded_stream.h"
#include "proto/tensorflow/tensor.pb.h"
#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

// The lengths of all strings come first, as varints, and then their bytes.
absl::StatusOr<Tensor> StringsFromContent(std::string_view content,
                                          const Shape& shape,
                                          Allocator& allocator) {
  const auto damaged = [&] {
    return InvalidArgument("the ", content.size(), " bytes of a string", shape,
                           " tensor do not match its lengths");
  };
  if (shape.num_elements() > std::ssize(content)) return damaged();
  ASSIGN_OR_RETURN(Tensor tensor,
                   Tensor::Create(DType::kString, shape, allocator));
  google::protobuf::io::CodedInputStream stream(
      reinterpret_cast<const uint8_t*>(content.data()),
      static_cast<int>(content.size()));
  std::vector<int> lengths(shape.num_elements());
  for (int& length : lengths) {
    if (!stream.ReadVarintSizeAsInt(&length)) return damaged();
  }
  std::string_view rest = content.substr(stream.CurrentPosition());
  for (size_t i = 0; i < lengths.size(); ++i) {
    if (lengths[i] > std::ssize(rest)) return damaged();
    tensor.mutable_data<std::string>()[i] = rest.substr(0, lengths[i]);
    rest.remove_prefix(lengths[i]);
  }
  if (!rest.empty()) return damaged();
  return tensor;
}

absl::StatusOr<Tensor> FromContent(std::string_view content, DType dtype,
                                   const Shape& shape, Allocator& allocator) {
  if (dtype == DType::kString)
    return StringsFromContent(content, shape, allocator);
  const int64_t bytes = std::ssize(content);
  if (bytes % DTypeSize(dtype) != 0 ||
      bytes / DTypeSize(dtype) != shape.num_elements()) {
    return InvalidArgument("a ", dtype, shape, " tensor cannot be made of ",
                           bytes, " bytes");
  }
  ASSIGN_OR_RETURN(Tensor tensor, Tensor::Create(dtype, shape, allocator));
  if (dtype == DType::kBool) {
    // Any byte but 0 and 1 in a bool is undefined behaviour.
    std::ranges::transform(content, tensor.mutable_data<bool>(),
                           [](char byte) { return byte != 0; });
  } else {
    std::memcpy(tensor.mutable_bytes(), content.data(), bytes);
  }
  return tensor;
}

template <typename T>
const auto& TypedList(const tensorflow::TensorProto& proto) {
  constexpr DType kType = kDTypeOf<T>;
  if constexpr (kType == DType::kFloat32) {
    return proto.float_val();
  } else if constexpr (kType == DType::kFloat64) {
    return proto.double_val();
  } else if constexpr (kFloatTypes.Contains(kType)) {
    return proto.half_val();
  } else if constexpr (kType == DType::kInt64) {
    return proto.int64_val();
  } else if constexpr (kType == DType::kUint32) {
    return proto.uint32_val();
  } else if constexpr (kType == DType::kUint64) {
    return proto.uint64_val();
  } else if constexpr (kType == DType::kBool) {
    return proto.bool_val();
  } else if constexpr (kType == DType::kString) {
    return proto.string_val();
  } else if constexpr (kType == DType::kComplex64) {
    return proto.scomplex_val();
  } else if constexpr (kType == DType::kComplex128) {
    return proto.dcomplex_val();
  } else {
    return proto.int_val();
  }
}

// As in TensorFlow, values beyond `most` are ignored.
template <typename T>
absl::StatusOr<Tensor> FromTypedList(const tensorflow::TensorProto& proto,
                                     int64_t most, Allocator& allocator) {
  constexpr bool kIsComplex = kComplexTypes.Contains(kDTypeOf<T>);
  const auto& list = TypedList<T>(proto);
  const auto count = static_cast<int>(
      std::min<int64_t>(list.size() / (kIsComplex ? 2 : 1), most));
  ASSIGN_OR_RETURN(Tensor tensor,
                   Tensor::Create(kDTypeOf<T>, {count}, allocator));
  T* values = tensor.mutable_data<T>();
  for (int i = 0; i < count; ++i) {
    if constexpr (kIsComplex) {
      values[i] = T(list[2 * i], list[2 * i + 1]);
    } else if constexpr (kFloatTypes.Contains(kDTypeOf<T>) && sizeof(T) == 2) {
      values[i] = std::bit_cast<T>(static_cast<uint16_t>(list[i]));
    } else {
      values[i] = static_cast<T>(list[i]);
    }
  }
  return tensor;
}

}  // namespace

DType DTypeFromProto(tensorflow::DataType type) {
  return Dereferenced(static_cast<DType>(type));
}

tensorflow::DataType DTypeToProto(DType dtype) {
  return static_cast<tensorflow::DataType>(dtype);
}

absl::StatusOr<Shape> ShapeFromProto(
    const tensorflow::TensorShapeProto& proto) {
  if (proto.unknown_rank()) return Shape::UnknownRank();
  if (proto.dim_size() > kMaxRank) {
    return InvalidArgument("a shape can have at most ", kMaxRank,
                           " dimensions, not ", proto.dim_size());
  }
  Shape shape;
  // Graphs saved after TensorFlow's optimiser number their unknown dimensions
  // -2, -3 ...
  for (const auto& dim : proto.dim())
    shape.Append(std::max(dim.size(), kUnknownDim));
  return shape;
}

void ShapeToProto(const Shape& shape, tensorflow::TensorShapeProto& proto) {
  proto.Clear();
  proto.set_unknown_rank(!shape.has_rank());
  for (const int64_t dim : shape.dims()) proto.add_dim()->set_size(dim);
}

absl::StatusOr<Literal> LiteralFromProto(const tensorflow::TensorProto& proto,
                                         Allocator& allocator) {
  const DType dtype = DTypeFromProto(proto.dtype());
  ASSIGN_OR_RETURN(const Shape shape, ShapeFromProto(proto.tensor_shape()));
  RETURN_IF_ERROR(shape.Validate());
  Tensor leading;
  const DType stored = StorageType(dtype);
  if (!kAllTypes.Contains(stored)) return Literal(dtype, shape, leading);
  if (proto.tensor_content().empty()) {
    ASSIGN_OR_RETURN(leading, VisitDType(kAllTypes, stored, [&]<typename T>() {
                       return FromTypedList<T>(proto, shape.num_elements(),
                                               allocator);
                     }));
    if (stored != dtype)
      leading = leading.Reinterpreted(dtype, leading.shape());
  } else {
    ASSIGN_OR_RETURN(
        leading, FromContent(proto.tensor_content(), dtype, shape, allocator));
  }
  return Literal(dtype, shape, std::move(leading));
}

absl::StatusOr<Tensor> TensorFromProto(const tensorflow::TensorProto& proto,
                                       Allocator& allocator) {
  ASSIGN_OR_RETURN(const Literal literal, LiteralFromProto(proto, allocator));
  return literal.ToTensor(allocator);
}

void TensorToProto(const Tensor& tensor, tensorflow::TensorProto& proto) {
  proto.Clear();
  proto.set_dtype(DTypeToProto(tensor.dtype()));
  ShapeToProto(tensor.shape(), *proto.mutable_tensor_shape());
  if (tensor.dtype() == DType::kString) {
    for (const std::string& text : tensor.values<std::string>())
      proto.add_string_val(text);
  } else if (tensor.num_elements() > 0) {
    proto.set_tensor_content(
        std::string_view(tensor.data<char>(), tensor.num_bytes()));
  }
}

absl::StatusOr<std::string> TensorToBytes(const Tensor& tensor) {
  if (HoldsObject(tensor.dtype())) return UnsupportedDType(tensor.dtype());
  tensorflow::TensorProto proto;
  TensorToProto(tensor, proto);
  std::string bytes;
  if (proto.SerializeToString(&bytes)) return bytes;
  return InvalidArgument("a ", tensor.Describe(),
                         " tensor passes the 2 GiB that a message can hold");
}

absl::StatusOr<Tensor> TensorFromBytes(std::string_view bytes,
                                       Allocator& allocator) {
  tensorflow::TensorProto proto;
  if (!proto.ParseFromString(bytes))
    return InvalidArgument("the bytes are not a serialised TensorProto");
  return TensorFromProto(proto, allocator);
}

}  // namespace stepscope
