// Options by dotted path, as users write them after --set:
//
//   intra_op_parallelism_threads=4    a field of ConfigProto
//   gpu_options.allow_growth=true     a nested field
//   device_count.CPU=2                an entry of a map
//   device_filters=["/cpu:0"]         a repeated field, as a whole
//   run_options.timeout_in_ms=500     a field of RunOptions
//   callable.fetch=["y:0"]            a field of CallableOptions
//   stepscope.disable_pad_folding=1   one of our own Switches
//
// All of it works through descriptors, so a new field needs no code here.

#ifndef STEPSCOPE_RUNTIME_OPTIONS_OPTION_PATHS_H_
#define STEPSCOPE_RUNTIME_OPTIONS_OPTION_PATHS_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "proto/stepscope/options.pb.h"

namespace stepscope {

// Replaces the field's value, and records it in set_paths even if it is zero.
// Booleans and enums may be in any case, and strings need no quotes. Messages
// and lists are in text-proto syntax; their outer brackets are optional. An
// empty list counts as not set. On failure `options` is unchanged, and the
// error names the path, or the nearest one if it is misspelled.
absl::Status SetOption(proto::Options& options, std::string_view path,
                       std::string_view value);

// Unsets the field, and all the fields nested in it.
absl::Status ClearOption(proto::Options& options, std::string_view path);

struct SetField {
  std::string path;
  // On one line, in a form that SetOption takes: 4, true, ON_1, text without
  // quotes, ["a", "b"], [{ num_threads: 2 }].
  std::string value;

  bool operator==(const SetField&) const = default;
};

// Lists every leaf field that differs from its default or is in set_paths. The
// config's fields come first, then the switches, the run options and the
// callable, each in the order of field numbers. A repeated field is one leaf,
// and so is each entry of a map. The custom_optimizers entry that carries the
// switches is not listed itself.
std::vector<SetField> ListSetOptions(const proto::Options& options);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_OPTIONS_OPTION_PATHS_H_
