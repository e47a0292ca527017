// The checksum of checkpoints, TFRecord files and event files.

#ifndef STEPSCOPE_RUNTIME_FORMATS_RECORDS_MASKED_CRC_H_
#define STEPSCOPE_RUNTIME_FORMATS_RECORDS_MASKED_CRC_H_

#include <bit>
#include <cstdint>
#include <string_view>

#include "crc32c/crc32c.h"

namespace stepscope {

// Applies LevelDB's mask to a CRC-32C.
inline uint32_t MaskCrc(uint32_t crc) {
  return std::rotr(crc, 15) + 0xa282ead8U;
}

inline uint32_t MaskedCrcOf(std::string_view bytes) {
  return MaskCrc(crc32c::Crc32c(bytes.data(), bytes.size()));
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_FORMATS_RECORDS_MASKED_CRC_H_
