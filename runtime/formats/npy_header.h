// The header of a .npy file: a magic string, a version, and a Python dictionary
// such as {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }.

#ifndef STEPSCOPE_RUNTIME_FORMATS_NPY_HEADER_H_
#define STEPSCOPE_RUNTIME_FORMATS_NPY_HEADER_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "runtime/core/shape.h"

namespace stepscope {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

struct NpyHeader {
  // Byte order, kind and size, such as "<f4".
  std::string descr;
  bool fortran_order = false;
  Shape shape;
};

// Removes the header from the front of `contents`. The shape is valid.
absl::StatusOr<NpyHeader> ConsumeNpyHeader(std::string_view& contents);

std::string SerializeNpyHeader(const NpyHeader& header);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_FORMATS_NPY_HEADER_H_
