// Early returns for absl::Status and absl::StatusOr, and error constructors
// that take the pieces of their message.

#ifndef STEPSCOPE_RUNTIME_CORE_STATUS_MACROS_H_
#define STEPSCOPE_RUNTIME_CORE_STATUS_MACROS_H_

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

#define RETURN_IF_ERROR(expression)                                         \
  do {                                                                      \
    if (absl::Status failure = (expression); !failure.ok()) return failure; \
  } while (false)

// ASSIGN_OR_RETURN(const Shape shape, BroadcastShape(a, b));
#define ASSIGN_OR_RETURN(target, ...)                                   \
  STEPSCOPE_ASSIGN_OR_RETURN(STEPSCOPE_JOIN(result_, __LINE__), target, \
                             __VA_ARGS__)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarations.
#define STEPSCOPE_ASSIGN_OR_RETURN(result, target, ...) \
  auto result = (__VA_ARGS__);                          \
  if (!result.ok()) return std::move(result).status();  \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)
#define STEPSCOPE_JOIN(a, b) STEPSCOPE_JOIN_EXPANDED(a, b)
#define STEPSCOPE_JOIN_EXPANDED(a, b) a##b

namespace stepscope {

// These are cold so that building a message costs the caller no code on its
// usual path.
template <typename... Pieces>
[[gnu::cold, gnu::noinline]] absl::Status InvalidArgument(
    const Pieces&... pieces) {
  return absl::InvalidArgumentError(absl::StrCat(pieces...));
}

template <typename... Pieces>
[[gnu::cold, gnu::noinline]] absl::Status NotFound(const Pieces&... pieces) {
  return absl::NotFoundError(absl::StrCat(pieces...));
}

template <typename... Pieces>
[[gnu::cold, gnu::noinline]] absl::Status Unimplemented(
    const Pieces&... pieces) {
  return absl::UnimplementedError(absl::StrCat(pieces...));
}

template <typename... Pieces>
[[gnu::cold, gnu::noinline]] absl::Status FailedPrecondition(
    const Pieces&... pieces) {
  return absl::FailedPreconditionError(absl::StrCat(pieces...));
}

// The same error, as "CONTEXT: MESSAGE". OK stays OK.
inline absl::Status WithContext(const absl::Status& status,
                                std::string_view context) {
  if (status.ok()) return status;
  return {status.code(), absl::StrCat(context, ": ", status.message())};
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_CORE_STATUS_MACROS_H_
