// Collects the statements of a kernel. It tracks C++'s scopes, so that an
// expression is computed only once wherever its name is still visible.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_CODE_WRITER_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_CODE_WRITER_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "runtime/devices/gpu/codegen/index.h"

namespace stepscope {

class CodeWriter {
 public:
  template <typename... Pieces>
  void Line(const Pieces&... pieces) {
    AddLine(absl::StrCat(pieces...));
  }

  std::string NewName() { return absl::StrCat("v", num_names_++); }

  // Returns the name of a constant with this value. Equal text gives the same
  // name again, so the expression must not read anything that changes while
  // that name is in scope.
  std::string Let(std::string_view type, std::string_view expression);
  // These two return the name of a new variable, and of a new array in shared
  // memory.
  std::string Declare(std::string_view type, std::string_view initial);
  std::string DeclareShared(std::string_view type, int64_t count);

  // Makes an index of an expression whose value is in [0, count).
  Index Variable(std::string_view expression, int64_t count);

  // Both return an expression. They may first write statements that it needs.
  std::string Print(const Index& index);
  std::string Print(const Condition& condition);

  // Assigns to a variable if the condition holds. The expression is computed
  // either way, because behind a branch its loads would wait for earlier ones.
  void Assign(std::string_view variable, std::string_view expression,
              const Condition& condition = {});

  // Writes "header {", the body and "}".
  void Block(std::string_view header, absl::FunctionRef<void()> body);
  // If the condition is known to hold, the body gets no scope of its own. If it
  // is known to fail, the body is not called.
  void If(const Condition& condition, absl::FunctionRef<void()> body);
  // Writes one If for each distinct condition, and gives the body the places in
  // the list that have it.
  void IfEach(absl::Span<const Condition> conditions,
              absl::FunctionRef<void(absl::Span<const int>)> body);
  // A loop over [0, count). If count is 1, the body gets no scope of its own.
  enum class Unrolling { kNever, kAllowed, kAlways };
  void For(int64_t count, Unrolling unrolling,
           absl::FunctionRef<void(const Index&)> body);

  // Notes text under a key until the present scope ends. Recall returns null
  // for an unknown key, and its result lasts until the next note is made.
  void Remember(std::string key, std::string text);
  const std::string* Recall(std::string_view key) const;

  // Gives up on the kernel, which also happens when it grows too long. The
  // first reason is kept.
  void Refuse(std::string_view reason);
  bool has_refused() const { return !status_.ok(); }

  // Returns the statements, or UNIMPLEMENTED with the reason for a refusal.
  absl::StatusOr<std::string> Finish() &&;

 private:
  void AddLine(std::string_view line);
  std::string Print(const IndexAtom& atom);

  IndexSpace space_;
  absl::flat_hash_map<std::string, std::string> notes_;
  // The keys of the notes, with those of the innermost scope last.
  std::vector<std::string> keys_;
  std::string text_;
  absl::Status status_;
  int depth_ = 1;
  int num_lines_ = 0;
  int num_names_ = 0;
  int64_t shared_bytes_ = 0;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_CODE_WRITER_H_
