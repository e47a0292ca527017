// LevelDB's sorted table files, on which both checkpoint formats are built.

#ifndef STEPSCOPE_RUNTIME_FORMATS_CHECKPOINT_TABLE_H_
#define STEPSCOPE_RUNTIME_FORMATS_CHECKPOINT_TABLE_H_

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "runtime/formats/checkpoint/confined_file.h"

namespace stepscope {

// Verifies each block that it reads; damage is DATA_LOSS. Not thread-safe.
class TableReader {
 public:
  using Visitor = absl::FunctionRef<absl::Status(std::string_view key,
                                                 std::string_view value)>;

  static absl::StatusOr<std::unique_ptr<TableReader>> Open(InputFile file);
  ~TableReader();

  const InputFile& file() const;

  // The value is valid until the next call.
  absl::StatusOr<std::optional<std::string_view>> Find(std::string_view key);

  // Visits the entries in the order of their keys, and stops if `visit` fails.
  absl::Status ForEach(Visitor visit);

 private:
  struct State;

  explicit TableReader(std::unique_ptr<State> state);

  const std::unique_ptr<State> state_;
};

void WriteTable(const std::map<std::string, std::string>& entries,
                OutputFile& file);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_FORMATS_CHECKPOINT_TABLE_H_
