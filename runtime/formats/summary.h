// Writes TensorBoard's messages, for kernels, which never see protobuf.
// Summaries and events are serialised, and joining two summaries merges them.

#ifndef STEPSCOPE_RUNTIME_FORMATS_SUMMARY_H_
#define STEPSCOPE_RUNTIME_FORMATS_SUMMARY_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "runtime/core/tensor.h"

namespace stepscope {

std::string ScalarSummary(std::string_view tag, float value);

// The buckets are TensorFlow's: each is a tenth wider than the one before. The
// values must be finite.
absl::StatusOr<std::string> HistogramSummary(std::string_view tag,
                                             absl::Span<const double> values);

// `shape` is the height, width and channels of the PNG file.
std::string ImageSummary(std::string_view tag, const Shape& shape,
                         std::string png);

// `shape` is the frames and channels of the WAV file.
std::string AudioSummary(std::string_view tag, const Shape& shape,
                         float sample_rate, std::string wav);

// `metadata` is a serialised SummaryMetadata. The oldest summary op has a
// node's name in place of a tag.
absl::StatusOr<std::string> TensorSummary(std::string_view tag,
                                          const Tensor& tensor,
                                          std::string_view metadata,
                                          bool names_node = false);

// Fails if two values have one tag.
absl::StatusOr<std::string> MergeSummaries(
    absl::Span<const std::string> summaries);

// Each event has the current time. The first in a file gives its version.
std::string FileVersionEvent();
absl::StatusOr<std::string> SummaryEvent(int64_t step,
                                         std::string_view summary);
std::string GraphEvent(int64_t step, std::string graph_def);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_FORMATS_SUMMARY_H_
