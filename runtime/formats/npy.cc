#include "runtime/formats/npy.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/file.h"
#include "runtime/formats/npy_header.h"
#include "runtime/formats/tensor_proto.h"

namespace stepscope {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr int64_t kBlockBytes = 1 << 20;

struct TypeCode {
  std::string_view code;
  DType dtype;
};

constexpr std::array<TypeCode, 14> kTypeCodes = {{
    {"f2", DType::kFloat16},
    {"f4", DType::kFloat32},
    {"f8", DType::kFloat64},
    {"i1", DType::kInt8},
    {"i2", DType::kInt16},
    {"i4", DType::kInt32},
    {"i8", DType::kInt64},
    {"u1", DType::kUint8},
    {"u2", DType::kUint16},
    {"u4", DType::kUint32},
    {"u8", DType::kUint64},
    {"c8", DType::kComplex64},
    {"c16", DType::kComplex128},
    {"b1", DType::kBool},
}};

// How one element is stored in the file.
struct Encoding {
  DType dtype = DType::kString;
  int64_t item_bytes = 0;
  // The unit of byte order: a number, half a complex number or a character.
  int word_bytes = 1;
  bool big_endian = false;
};

absl::StatusOr<Encoding> ParseDescr(std::string_view descr) {
  const bool big_endian = descr.starts_with('>');
  std::string_view code = descr;
  if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
  if (const auto known = std::ranges::find(kTypeCodes, code, &TypeCode::code);
      known != kTypeCodes.end()) {
    const int size = DTypeSize(known->dtype);
    return Encoding{known->dtype, size,
                    kComplexTypes.Contains(known->dtype) ? size / 2 : size,
                    big_endian};
  }
  int32_t characters = 0;
  if (code.find_first_of("SU") == 0 &&
      absl::SimpleAtoi(code.substr(1), &characters) && characters > 0) {
    const int width = code[0] == 'U' ? sizeof(char32_t) : 1;
    return Encoding{DType::kString, int64_t{characters} * width, width,
                    big_endian};
  }
  if (code.starts_with('O')) {
    return InvalidArgument(
        "it holds pickled Python objects, which are never loaded; convert the "
        "array with astype() to numbers or strings before saving it");
  }
  return InvalidArgument("its NumPy dtype '", absl::CHexEscape(descr),
                         "' is not one that a tensor can have; convert the "
                         "array with astype() before saving it");
}

void SwapBytes(std::string& data, int word_bytes) {
  for (auto word = data.begin(); word != data.end(); word += word_bytes)
    std::reverse(word, word + word_bytes);
}

// Gives the row-major position of each element of a column-major array in turn.
class ColumnMajorWalk {
 public:
  explicit ColumnMajorWalk(const Shape& shape)
      : shape_(shape),
        strides_(RowMajorStrides(shape)),
        index_(shape.rank(), 0) {}

  int64_t Next() {
    const int64_t current = position_;
    for (int axis = 0; axis < shape_.rank(); ++axis) {
      position_ += strides_[axis];
      if (++index_[axis] < shape_[axis]) break;
      position_ -= strides_[axis] * shape_[axis];
      index_[axis] = 0;
    }
    return current;
  }

 private:
  const Shape shape_;
  const Dims strides_;
  Dims index_;
  int64_t position_ = 0;
};

absl::StatusOr<std::string> Utf32ToUtf8(std::string_view utf32) {
  constexpr std::array<uint8_t, 4> kLeadingBits = {0x00, 0xC0, 0xE0, 0xF0};
  std::string utf8;
  for (size_t at = 0; at < utf32.size(); at += sizeof(char32_t)) {
    char32_t code = 0;
    std::memcpy(&code, &utf32[at], sizeof(code));
    if (code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF))
      return InvalidArgument("one of its strings is not valid Unicode");
    const int extra = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    utf8 += static_cast<char>(kLeadingBits[extra] | code >> (6 * extra));
    for (int i = extra - 1; i >= 0; --i)
      utf8 += static_cast<char>(0x80 | ((code >> (6 * i)) & 0x3F));
  }
  return utf8;
}

// Stores the little-endian elements of a block. `first` is the index in the
// file of the block's first element. `walk` is null if the file is row-major.
absl::Status Decode(std::string_view block, int64_t first,
                    const Encoding& encoding, ColumnMajorWalk* walk,
                    tensorflow::TensorProto& proto) {
  const int64_t width = encoding.item_bytes;
  const bool is_text = encoding.dtype == DType::kString;
  char* content = is_text ? nullptr : proto.mutable_tensor_content()->data();
  if (!is_text && walk == nullptr) {
    std::ranges::copy(block, content + first * width);
    return absl::OkStatus();
  }
  for (int64_t i = 0; i < std::ssize(block) / width; ++i) {
    const std::string_view item = block.substr(i * width, width);
    const int64_t position = walk != nullptr ? walk->Next() : first + i;
    if (!is_text) {
      std::ranges::copy(item, content + position * width);
      continue;
    }
    ASSIGN_OR_RETURN(const std::string text, encoding.word_bytes == 1
                                                 ? std::string(item)
                                                 : Utf32ToUtf8(item));
    proto.set_string_val(static_cast<int>(position),
                         text.substr(0, text.find_last_not_of('\0') + 1));
  }
  return absl::OkStatus();
}

size_t StringWidth(const Tensor& strings) {
  size_t width = 1;
  for (const std::string& text : strings.values<std::string>())
    width = std::max(width, text.size());
  return width;
}

}  // namespace

bool IsNpy(std::string_view contents) {
  return contents.starts_with(kNpyMagic);
}

absl::StatusOr<tensorflow::TensorProto> ReadNpy(
    google::protobuf::io::ZeroCopyInputStream& stream, int64_t max_bytes) {
  google::protobuf::io::CodedInputStream input(&stream);
  ASSIGN_OR_RETURN(const NpyHeader header, ReadNpyHeader(input));
  ASSIGN_OR_RETURN(const Encoding encoding, ParseDescr(header.descr));
  const int64_t count = header.shape.num_elements();
  const int64_t width = encoding.item_bytes;
  const int64_t start = input.CurrentPosition();
  const auto cut_short = [&](int64_t end) {
    return InvalidArgument("it is cut short: a ", encoding.dtype, header.shape,
                           " array has ", count, " elements, but the file has ",
                           (end - start) / width);
  };
  if ((max_bytes - start) / width < count) return cut_short(max_bytes);

  tensorflow::TensorProto proto;
  proto.set_dtype(DTypeToProto(encoding.dtype));
  ShapeToProto(header.shape, *proto.mutable_tensor_shape());
  if (encoding.dtype == DType::kString) {
    for (int64_t i = 0; i < count; ++i) proto.add_string_val();
  } else {
    proto.mutable_tensor_content()->resize(count * width);
  }
  ColumnMajorWalk walk(header.shape);
  const int64_t block_items = std::max<int64_t>(kBlockBytes / width, 1);
  std::string block;
  // As with numpy.load, only the first array of a file counts.
  for (int64_t first = 0; first < count; first += block_items) {
    block.resize(std::min(block_items, count - first) * width);
    if (!input.ReadRaw(block.data(), static_cast<int>(block.size())))
      return cut_short(input.CurrentPosition());
    if (encoding.big_endian) SwapBytes(block, encoding.word_bytes);
    RETURN_IF_ERROR(Decode(block, first, encoding,
                           header.fortran_order ? &walk : nullptr, proto));
  }
  return proto;
}

absl::StatusOr<std::string> SerializeNpy(const Tensor& tensor) {
  const auto header = [&](const std::string& descr) {
    return SerializeNpyHeader({.descr = descr, .shape = tensor.shape()});
  };
  if (tensor.dtype() == DType::kString) {
    const size_t width = StringWidth(tensor);
    std::string file = header(absl::StrCat("|S", width));
    for (const std::string& text : tensor.values<std::string>())
      file.append(text).append(width - text.size(), '\0');
    return file;
  }
  if (tensor.dtype() == DType::kBFloat16) {
    // A bfloat16 is the upper half of a float32.
    std::string file = header("<f4");
    for (int64_t at = 0; at < tensor.num_bytes(); at += sizeof(BFloat16))
      file.append(2, '\0').append(tensor.data<char>() + at, sizeof(BFloat16));
    return file;
  }
  const auto known =
      std::ranges::find(kTypeCodes, tensor.dtype(), &TypeCode::dtype);
  if (known == kTypeCodes.end()) return UnsupportedDType(tensor.dtype());
  return absl::StrCat(
      header(absl::StrCat(DTypeSize(tensor.dtype()) == 1 ? "|" : "<",
                          known->code)),
      std::string_view(tensor.data<char>(), tensor.num_bytes()));
}

bool IsLosslessAsNpy(const Tensor& tensor) {
  if (tensor.dtype() != DType::kString) return true;
  return tensor.num_elements() <= kMaxFileBytes / StringWidth(tensor) &&
         std::ranges::none_of(
             tensor.values<std::string>(),
             [](const std::string& text) { return text.ends_with('\0'); });
}

}  // namespace stepscope
