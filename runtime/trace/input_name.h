// How a NodeDef spells an input: "node", "node:1" or "^node".

#ifndef STEPSCOPE_RUNTIME_TRACE_INPUT_NAME_H_
#define STEPSCOPE_RUNTIME_TRACE_INPUT_NAME_H_

#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "runtime/trace/spans.h"

namespace stepscope {

// Gives the producer's name and its port, which may be kControlPort.
inline std::pair<std::string_view, int> SplitInputName(std::string_view input) {
  if (input.starts_with('^')) return {input.substr(1), kControlPort};
  const size_t colon = input.rfind(':');
  int port = 0;
  if (colon == std::string_view::npos ||
      !absl::SimpleAtoi(input.substr(colon + 1), &port) || port < 0)
    return {input, 0};
  return {input.substr(0, colon), port};
}

inline std::string InputName(std::string_view producer, int port) {
  if (port == kControlPort) return absl::StrCat("^", producer);
  return port == 0 ? std::string(producer) : absl::StrCat(producer, ":", port);
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_TRACE_INPUT_NAME_H_
