// Invents the value of a string input, from what the graph does with it.

#ifndef STEPSCOPE_RUNTIME_RUNNER_INVENTED_TEXT_H_
#define STEPSCOPE_RUNTIME_RUNNER_INVENTED_TEXT_H_

#include <functional>
#include <random>
#include <string>
#include <string_view>

#include "runtime/formats/model.h"

namespace stepscope {

struct InventedText {
  // What the strings are, as in "JPEG images".
  std::string kind;
  // Returns a string. It depends only on the generator.
  std::function<absl::StatusOr<std::string>(std::mt19937&)> make;
};

// Looks for the nearest op that reads the input in a known format: a parser of
// tf.Example records, a decoder or a table. With none, the strings are words.
// Fails if the input names a file, or holds raw bytes.
absl::StatusOr<InventedText> InventText(const Model& model, Endpoint input);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_RUNNER_INVENTED_TEXT_H_
