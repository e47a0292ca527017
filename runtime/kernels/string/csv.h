// Turns a row of a CSV file into typed values, for DecodeCSV and CsvDataset.

#ifndef STEPSCOPE_RUNTIME_KERNELS_STRING_CSV_H_
#define STEPSCOPE_RUNTIME_KERNELS_STRING_CSV_H_

#include <string>
#include <string_view>
#include <vector>

#include "runtime/core/tensor.h"

namespace stepscope {

struct CsvFormat {
  // Checks the format. `delimiter` must be one character.
  absl::Status Check() const;

  // Sets element `row` of each column. The columns have the dtypes of
  // `defaults`.
  absl::Status Parse(std::string_view record, absl::Span<Tensor> columns,
                     int64_t row) const;

  std::string delimiter;
  bool has_quotes = true;
  // A field with this text is missing, as an empty one is.
  std::string missing;
  // The value of each column where its field is missing. An empty tensor makes
  // the field required.
  std::vector<Tensor> defaults;
  // Positions of fields, in ascending order. With neither, every field is a
  // column.
  std::vector<int64_t> selected;
  std::vector<int64_t> excluded;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_STRING_CSV_H_
