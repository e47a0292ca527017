// The framing of a TFRecord: its length, that length's checksum, its data and
// their checksum.

#ifndef STEPSCOPE_RUNTIME_FORMATS_RECORDS_TF_RECORD_H_
#define STEPSCOPE_RUNTIME_FORMATS_RECORDS_TF_RECORD_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace stepscope {

inline constexpr size_t kRecordChecksumBytes = sizeof(uint32_t);
inline constexpr size_t kRecordHeaderBytes =
    sizeof(uint64_t) + kRecordChecksumBytes;

// Returns the length of the data, or nothing unless `bytes` begin with an
// intact header.
std::optional<uint64_t> RecordLength(std::string_view bytes);

// `checksum` must begin with the kRecordChecksumBytes that follow the data.
bool IsRecordIntact(std::string_view data, std::string_view checksum);

std::string FramedRecord(std::string_view data);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_FORMATS_RECORDS_TF_RECORD_H_
