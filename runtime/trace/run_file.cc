#include "runtime/trace/run_file.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "runtime/core/status_macros.h"
#include "runtime/trace/compression.h"
#include "runtime/trace/spans.h"

namespace stepscope {
namespace {

constexpr std::string_view kMagic = "stepscope run ";
constexpr std::string_view kVersion = "1\n";

void RemoveValues(proto::Run& run) {
  for (proto::InputDescription& input : *run.mutable_inputs()) {
    input.clear_value();
    // A checksum would give away a small value.
    input.clear_checksum();
  }
  run.clear_output_previews();
  if (!run.has_watched()) return;
  proto::WatchReport& watched = *run.mutable_watched();
  for (proto::WatchedTensor& tensor : *watched.mutable_tensors())
    tensor.clear_result();
  if (watched.has_first_nan()) watched.mutable_first_nan()->clear_result();
}

}  // namespace

bool IsRunFile(std::string_view head) { return head.starts_with(kMagic); }

std::string SerializeRunFile(proto::Run run, bool keeps_values) {
  if (!keeps_values) RemoveValues(run);
  run.clear_input_files();
  return absl::StrCat(kMagic, kVersion, Deflate(run.SerializeAsString()));
}

absl::Status ParseRunFile(std::string_view bytes, int64_t limit,
                          proto::Run& run) {
  if (!absl::ConsumePrefix(&bytes, kMagic) ||
      !absl::ConsumePrefix(&bytes, kVersion))
    return InvalidArgument(
        "it is damaged, or from a newer version of Stepscope");
  std::string serialized;
  RETURN_IF_ERROR(Inflate(bytes, limit, serialized));
  if (!run.ParseFromString(serialized) ||
      run.trace().steps_size() != run.traced_steps_size())
    return InvalidArgument("it is a damaged run");
  run.mutable_summary()->set_is_restored(true);
  // The runs that this refers to are in another history.
  run.mutable_summary()->clear_interleaving();
  run.clear_input_files();
  return CheckTrace(run.trace());
}

}  // namespace stepscope
