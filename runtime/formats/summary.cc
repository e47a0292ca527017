#include "runtime/formats/summary.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/time/clock.h"
#include "proto/tensorflow/event.pb.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/tensor_proto.h"

namespace stepscope {
namespace {

using tensorflow::Summary;

Summary::Value& AddValue(std::string_view tag, Summary& summary) {
  Summary::Value& value = *summary.add_value();
  value.set_tag(tag);
  return value;
}

std::vector<double> BucketLimits() {
  std::vector<double> positive;
  for (double limit = 1e-12; limit < 1e20; limit *= 1.1)
    positive.push_back(limit);
  positive.push_back(DBL_MAX);
  std::vector<double> limits(positive.size() + 1);
  std::transform(positive.rbegin(), positive.rend(), limits.begin(),
                 std::negate());
  limits.insert(limits.end(), positive.begin(), positive.end());
  return limits;
}

tensorflow::Event EventAt(int64_t step) {
  tensorflow::Event event;
  event.set_wall_time(absl::ToDoubleSeconds(absl::Now() - absl::UnixEpoch()));
  event.set_step(step);
  return event;
}

}  // namespace

std::string ScalarSummary(std::string_view tag, float value) {
  Summary summary;
  AddValue(tag, summary).set_simple_value(value);
  return summary.SerializeAsString();
}

absl::StatusOr<std::string> HistogramSummary(std::string_view tag,
                                             absl::Span<const double> values) {
  static const std::vector<double>& limits = *new auto(BucketLimits());
  Summary summary;
  tensorflow::HistogramProto& histogram =
      *AddValue(tag, summary).mutable_histo();
  histogram.set_min(DBL_MAX);
  histogram.set_max(-DBL_MAX);
  histogram.set_num(static_cast<double>(values.size()));
  std::vector<double> counts(limits.size());
  for (const double value : values) {
    if (!std::isfinite(value))
      return InvalidArgument(std::isnan(value) ? "Nan" : "Infinity",
                             " in the summary histogram for '", tag, "'");
    ++counts[std::upper_bound(limits.begin(), limits.end() - 1, value) -
             limits.begin()];
    histogram.set_min(std::min(histogram.min(), value));
    histogram.set_max(std::max(histogram.max(), value));
    histogram.set_sum(histogram.sum() + value);
    histogram.set_sum_squares(histogram.sum_squares() + value * value);
  }
  for (size_t i = 0; i < counts.size(); ++i) {
    // A run of empty buckets becomes one.
    if (counts[i] == 0 && i + 1 < counts.size() && counts[i + 1] == 0) continue;
    histogram.add_bucket_limit(limits[i]);
    histogram.add_bucket(counts[i]);
  }
  return summary.SerializeAsString();
}

std::string ImageSummary(std::string_view tag, const Shape& shape,
                         std::string png) {
  Summary summary;
  Summary::Image& image = *AddValue(tag, summary).mutable_image();
  image.set_height(shape[0]);
  image.set_width(shape[1]);
  image.set_colorspace(shape[2]);
  image.set_encoded_image_string(std::move(png));
  return summary.SerializeAsString();
}

std::string AudioSummary(std::string_view tag, const Shape& shape,
                         float sample_rate, std::string wav) {
  Summary summary;
  Summary::Audio& audio = *AddValue(tag, summary).mutable_audio();
  audio.set_sample_rate(sample_rate);
  audio.set_length_frames(shape[0]);
  audio.set_num_channels(shape[1]);
  audio.set_encoded_audio_string(std::move(wav));
  audio.set_content_type("audio/wav");
  return summary.SerializeAsString();
}

absl::StatusOr<std::string> TensorSummary(std::string_view tag,
                                          const Tensor& tensor,
                                          std::string_view metadata,
                                          bool names_node) {
  Summary summary;
  Summary::Value& value = AddValue(names_node ? "" : tag, summary);
  if (names_node) {
    value.set_node_name(tag);
  } else if (!metadata.empty() &&
             !value.mutable_metadata()->ParseFromString(metadata)) {
    return InvalidArgument("the metadata is not a serialised SummaryMetadata");
  }
  TensorToProto(tensor, *value.mutable_tensor());
  return summary.SerializeAsString();
}

absl::StatusOr<std::string> MergeSummaries(
    absl::Span<const std::string> summaries) {
  Summary merged;
  for (const std::string& summary : summaries) {
    if (!merged.MergeFromString(summary))
      return InvalidArgument("an input is not a serialised Summary");
  }
  absl::flat_hash_set<std::string_view> tags;
  for (const Summary::Value& value : merged.value()) {
    if (!value.tag().empty() && !tags.insert(value.tag()).second)
      return InvalidArgument("two summaries have the tag '", value.tag(), "'");
  }
  return merged.SerializeAsString();
}

std::string FileVersionEvent() {
  tensorflow::Event event = EventAt(0);
  event.set_file_version("brain.Event:2");
  event.mutable_source_metadata()->set_writer("stepscope");
  return event.SerializeAsString();
}

absl::StatusOr<std::string> SummaryEvent(int64_t step,
                                         std::string_view summary) {
  tensorflow::Event event = EventAt(step);
  if (!event.mutable_summary()->ParseFromString(summary))
    return absl::DataLossError("the bytes are not a serialised Summary");
  return event.SerializeAsString();
}

std::string GraphEvent(int64_t step, std::string graph_def) {
  tensorflow::Event event = EventAt(step);
  event.set_graph_def(std::move(graph_def));
  return event.SerializeAsString();
}

}  // namespace stepscope
