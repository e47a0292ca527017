#include "runtime/formats/checkpoint/v2_layout.h"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

#include "absl/strings/str_format.h"
#include "crc32c/crc32c.h"
#include "google/protobuf/io/coded_stream.h"
#include "proto/tensorflow/tensor_bundle.pb.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/checkpoint/metadata.h"
#include "runtime/formats/records/masked_crc.h"
#include "runtime/formats/saved_variant.h"

namespace stepscope {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kWrongChecksum = "a checksum does not match";

template <typename T>
std::string_view BytesOf(const T& number) {
  return {reinterpret_cast<const char*>(&number), sizeof(number)};
}

class Checksum {
 public:
  void Add(std::string_view bytes) {
    crc_ = crc32c::Extend(crc_, reinterpret_cast<const uint8_t*>(bytes.data()),
                          bytes.size());
  }

  // A string's length counts as four bytes if it fits, and not as its varint.
  void AddLength(uint64_t length) {
    const bool is_wide = length > std::numeric_limits<uint32_t>::max();
    Add(BytesOf(length).substr(0, is_wide ? 8 : 4));
  }

  uint32_t Masked() const { return MaskCrc(crc_); }

 private:
  uint32_t crc_ = 0;
};

void WriteVarint(uint64_t number, OutputFile& file) {
  std::array<uint8_t, 10> varint = {};
  const uint8_t* end =
      google::protobuf::io::CodedOutputStream::WriteVarint64ToArray(
          number, varint.data());
  file.Append(BytesOf(varint).substr(0, end - varint.data()));
}

// For each element its length as a varint, its bytes, and the checksum so far.
absl::Status WriteVariants(absl::Span<const ObjectElement> objects,
                           OutputFile& file, Checksum& checksum) {
  for (const ObjectElement& object : objects) {
    ASSIGN_OR_RETURN(const std::string bytes, SavedVariant::ToBytes(object));
    WriteVarint(bytes.size(), file);
    file.Append(bytes);
    checksum.Add(BytesOf(uint64_t{bytes.size()}));
    checksum.Add(bytes);
    const uint32_t so_far = checksum.Masked();
    file.Append(BytesOf(so_far));
    checksum.Add(BytesOf(so_far));
  }
  return absl::OkStatus();
}

absl::StatusOr<Tensor> ReadVariants(const InputFile& file,
                                    const DataRange& range, const Shape& shape,
                                    Allocator& allocator) {
  constexpr std::string_view kWrongLength = "a variant has the wrong length";
  constexpr size_t kLongestVarint = 10;
  if (shape.num_elements() > range.size) return file.Damaged(kWrongLength);
  ASSIGN_OR_RETURN(Tensor raw,
                   Tensor::Create(DType::kUint8, {range.size}, allocator));
  RETURN_IF_ERROR(
      file.Read(range.offset, range.size, raw.mutable_data<char>()));
  ASSIGN_OR_RETURN(Tensor tensor,
                   Tensor::Create(DType::kVariant, shape, allocator));
  std::string_view rest(raw.data<char>(), range.size);
  Checksum checksum;
  for (ObjectElement& object : tensor.mutable_values<ObjectElement>()) {
    google::protobuf::io::CodedInputStream stream(
        reinterpret_cast<const uint8_t*>(rest.data()),
        static_cast<int>(std::min(rest.size(), kLongestVarint)));
    uint64_t length = 0;
    if (!stream.ReadVarint64(&length)) return file.Damaged(kWrongLength);
    rest.remove_prefix(stream.CurrentPosition());
    if (length > rest.size() || rest.size() - length < sizeof(uint32_t))
      return file.Damaged(kWrongLength);
    const std::string_view bytes = rest.substr(0, length);
    checksum.Add(BytesOf(length));
    checksum.Add(bytes);
    const uint32_t so_far = checksum.Masked();
    if (!rest.substr(length).starts_with(BytesOf(so_far)))
      return file.Damaged(kWrongChecksum);
    checksum.Add(BytesOf(so_far));
    rest.remove_prefix(length + sizeof so_far);
    ASSIGN_OR_RETURN(object, SavedVariant::FromBytes(bytes, allocator));
  }
  if (checksum.Masked() != range.checksum) return file.Damaged(kWrongChecksum);
  return tensor;
}

// The lengths as varints, their checksum, and then the characters.
void WriteStrings(absl::Span<const std::string> strings, OutputFile& file,
                  Checksum& checksum) {
  for (const std::string& text : strings) {
    WriteVarint(text.size(), file);
    checksum.AddLength(text.size());
  }
  const uint32_t of_lengths = checksum.Masked();
  file.Append(BytesOf(of_lengths));
  checksum.Add(BytesOf(of_lengths));
  for (const std::string& text : strings) {
    file.Append(text);
    checksum.Add(text);
  }
}

absl::StatusOr<Tensor> ReadStrings(const InputFile& file,
                                   const DataRange& range, const Shape& shape,
                                   Allocator& allocator) {
  const auto wrong_lengths = [&] {
    return file.Damaged(absl::StrCat("the lengths in a string", shape,
                                     " tensor do not match its ", range.size,
                                     " bytes"));
  };
  if (shape.num_elements() > range.size) return wrong_lengths();
  ASSIGN_OR_RETURN(Tensor raw,
                   Tensor::Create(DType::kUint8, {range.size}, allocator));
  RETURN_IF_ERROR(
      file.Read(range.offset, range.size, raw.mutable_data<char>()));
  ASSIGN_OR_RETURN(Tensor lengths,
                   Tensor::Create(DType::kUint64, shape, allocator));
  google::protobuf::io::CodedInputStream stream(
      raw.data<uint8_t>(), static_cast<int>(std::min<int64_t>(
                               range.size, std::numeric_limits<int>::max())));
  Checksum checksum;
  for (uint64_t& length : lengths.mutable_values<uint64_t>()) {
    if (!stream.ReadVarint64(&length)) return wrong_lengths();
    checksum.AddLength(length);
  }
  // The tensor's checksum covers that of the lengths too.
  std::string_view rest(raw.data<char>(), range.size);
  rest.remove_prefix(stream.CurrentPosition());
  checksum.Add(rest);
  if (checksum.Masked() != range.checksum) return file.Damaged(kWrongChecksum);
  if (!stream.Skip(sizeof(uint32_t))) return wrong_lengths();
  rest.remove_prefix(sizeof(uint32_t));

  ASSIGN_OR_RETURN(Tensor tensor,
                   Tensor::Create(DType::kString, shape, allocator));
  std::string* text = tensor.mutable_data<std::string>();
  for (const uint64_t length : lengths.values<uint64_t>()) {
    if (length > rest.size()) return wrong_lengths();
    *text++ = rest.substr(0, length);
    rest.remove_prefix(length);
  }
  if (!rest.empty()) return wrong_lengths();
  return tensor;
}

}  // namespace

std::string IndexPath(std::string_view prefix) {
  return absl::StrCat(prefix, ".index");
}

std::string DataPath(std::string_view prefix, int shard, int num_shards) {
  return absl::StrFormat("%s.data-%05d-of-%05d", prefix, shard, num_shards);
}

absl::StatusOr<V2Index> V2Index::Open(std::string_view prefix,
                                      const FileAccess& files) {
  ASSIGN_OR_RETURN(InputFile file, InputFile::Open(IndexPath(prefix), files));
  ASSIGN_OR_RETURN(std::unique_ptr<TableReader> table,
                   TableReader::Open(std::move(file)));
  tensorflow::BundleHeaderProto header;
  RETURN_IF_ERROR(ReadEntry(*table, kHeaderKey, header));
  RETURN_IF_ERROR(CheckRevision(header.version(), table->file()));
  if (header.endianness() != tensorflow::BundleHeaderProto::LITTLE) {
    return Unimplemented("the checkpoint '", prefix,
                         "' is big-endian; restore it with TensorFlow on a "
                         "little-endian machine, and save it again");
  }
  return V2Index{std::string(prefix), std::move(table), header.num_shards()};
}

absl::StatusOr<std::string> V2Index::ShardPath(int shard) const {
  if (shard >= 0 && shard < num_shards)
    return DataPath(prefix, shard, num_shards);
  return table->file().Damaged(
      absl::StrCat("an entry is in shard ", shard, " of ", num_shards));
}

absl::StatusOr<DataRange> WriteData(const Tensor& tensor, OutputFile& file) {
  const int64_t offset = file.size();
  Checksum checksum;
  if (tensor.dtype() == DType::kString) {
    WriteStrings(tensor.values<std::string>(), file, checksum);
  } else if (HoldsObject(tensor.dtype())) {
    RETURN_IF_ERROR(
        WriteVariants(tensor.values<ObjectElement>(), file, checksum));
  } else if (tensor.num_elements() > 0) {
    const std::string_view bytes(tensor.data<char>(), tensor.num_bytes());
    file.Append(bytes);
    checksum.Add(bytes);
  }
  return DataRange{offset, file.size() - offset, checksum.Masked()};
}

absl::StatusOr<Tensor> ReadData(const InputFile& file, const DataRange& range,
                                DType dtype, const Shape& shape,
                                Allocator& allocator) {
  RETURN_IF_ERROR(file.CheckRange(range.offset, range.size));
  if (dtype == DType::kVariant)
    return ReadVariants(file, range, shape, allocator);
  if (!kAllTypes.Contains(StorageType(dtype)))
    return Unimplemented("tensors of type ", dtype, " are not supported");
  if (shape.num_elements() == 0) return Tensor::Create(dtype, shape, allocator);
  if (dtype == DType::kString)
    return ReadStrings(file, range, shape, allocator);
  if (range.size % DTypeSize(dtype) != 0 ||
      range.size / DTypeSize(dtype) != shape.num_elements()) {
    return file.Damaged(absl::StrCat("its index gives a ", dtype, shape,
                                     " tensor ", range.size, " bytes"));
  }
  ASSIGN_OR_RETURN(Tensor tensor, Tensor::Create(dtype, shape, allocator));
  RETURN_IF_ERROR(
      file.Read(range.offset, range.size, tensor.mutable_data<char>()));
  Checksum checksum;
  checksum.Add(std::string_view(tensor.data<char>(), range.size));
  if (checksum.Masked() != range.checksum) return file.Damaged(kWrongChecksum);
  if (dtype == DType::kBool) {
    // Any byte but 0 and 1 in a bool is undefined behaviour.
    for (uint8_t& byte : tensor.mutable_values<uint8_t>()) byte = byte != 0;
  }
  return tensor;
}

}  // namespace stepscope
