#include "runtime/formats/records/tf_record.h"

#include <cstring>

#include "absl/strings/str_cat.h"
#include "runtime/formats/records/masked_crc.h"

namespace stepscope {
namespace {

template <typename Number>
Number Load(std::string_view bytes) {
  Number number = 0;
  std::memcpy(&number, bytes.data(), sizeof number);
  return number;
}

template <typename Number>
std::string BytesOf(Number number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

}  // namespace

std::optional<uint64_t> RecordLength(std::string_view bytes) {
  if (bytes.size() < kRecordHeaderBytes ||
      !IsRecordIntact(bytes.substr(0, sizeof(uint64_t)),
                      bytes.substr(sizeof(uint64_t))))
    return std::nullopt;
  return Load<uint64_t>(bytes);
}

bool IsRecordIntact(std::string_view data, std::string_view checksum) {
  return MaskedCrcOf(data) == Load<uint32_t>(checksum);
}

std::string FramedRecord(std::string_view data) {
  const std::string length = BytesOf<uint64_t>(data.size());
  return absl::StrCat(length, BytesOf(MaskedCrcOf(length)), data,
                      BytesOf(MaskedCrcOf(data)));
}

}  // namespace stepscope
