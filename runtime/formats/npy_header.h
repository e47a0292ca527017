// The header of a .npy file: a magic string, a version, and a Python dictionary
// such as {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }.

#ifndef STEPSCOPE_RUNTIME_FORMATS_NPY_HEADER_H_
#define STEPSCOPE_RUNTIME_FORMATS_NPY_HEADER_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "google/protobuf/io/coded_stream.h"
#include "runtime/core/shape.h"

namespace stepscope {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

struct NpyHeader {
  // Byte order, kind and size, such as "<f4".
  std::string descr;
  bool fortran_order = false;
  Shape shape;
};

// Leaves the stream at the first element. The returned shape has been
// validated.
absl::StatusOr<NpyHeader> ReadNpyHeader(
    google::protobuf::io::CodedInputStream& stream);

std::string SerializeNpyHeader(const NpyHeader& header);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_FORMATS_NPY_HEADER_H_
