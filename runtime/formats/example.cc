#include "runtime/formats/example.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <vector>

#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/util/json_util.h"
#include "proto/tensorflow/example.pb.h"
#include "runtime/core/status_macros.h"

namespace stepscope {

namespace {

using google::protobuf::io::CodedInputStream;

// The numbers of the fields of a Feature.
enum Kind { kBytesList = 1, kFloatList, kInt64List };

CodedInputStream StreamOf(std::string_view bytes) {
  return CodedInputStream(reinterpret_cast<const uint8_t*>(bytes.data()),
                          static_cast<int>(bytes.size()));
}

// Takes a field from the front, if it has this number and a length.
inline bool TakeField(std::string_view& message, int number,
                      std::string_view& content) {
  if (message.size() < 2 || message[0] != (number << 3 | 2)) return false;
  size_t start = 2;
  uint64_t length = static_cast<uint8_t>(message[1]);
  if (length > 127) {
    CodedInputStream stream = StreamOf(message.substr(1));
    if (!stream.ReadVarint64(&length)) return false;
    start = 1 + stream.CurrentPosition();
  }
  if (length > message.size() - start) return false;
  content = {message.data() + start, length};
  message.remove_prefix(start + length);
  return true;
}

// Returns -1 if one of them is cut short or too long.
int64_t CountVarints(std::string_view bytes) {
  constexpr int kLongest = 10;
  int64_t count = 0;
  int length = 0;
  for (const char byte : bytes) {
    if (++length > kLongest) return -1;
    if ((byte & 0x80) != 0) continue;
    ++count;
    length = 0;
  }
  return length == 0 ? count : -1;
}

}  // namespace

void FeatureValues::CopyTo(Tensor& target, int64_t first) const {
  if (size_ == 0) return;
  if (dtype_ == DType::kFloat32) {
    std::memcpy(target.mutable_data<float>() + first, list_.data(),
                list_.size());
  } else if (dtype_ == DType::kInt64) {
    uint64_t* next = target.mutable_data<uint64_t>() + first;
    uint64_t value = 0;
    int shift = 0;
    for (const char byte : list_) {
      value |= static_cast<uint64_t>(byte & 0x7F) << shift;
      shift += 7;
      if ((byte & 0x80) != 0) continue;
      *next++ = std::exchange(value, 0);
      shift = 0;
    }
  } else {
    std::string_view rest = list_;
    for (std::string_view text; TakeField(rest, 1, text);)
      target.mutable_data<std::string>()[first++] = text;
  }
}

ExampleBatch::ExampleBatch(int64_t size,
                           absl::Span<const std::string_view> keys)
    : rewritten_(size) {
  columns_.reserve(keys.size());
  for (const std::string_view key : keys)
    columns_.emplace(key, columns_.size());
  values_.resize(size * columns_.size());
}

bool ExampleBatch::ScanFeature(std::string_view feature,
                               FeatureValues& values) {
  std::string_view list;
  if (TakeField(feature, kBytesList, list)) {
    values.dtype_ = DType::kString;
    values.list_ = list;
    for (std::string_view text; TakeField(list, 1, text);) ++values.size_;
  } else if (TakeField(feature, kFloatList, list)) {
    values.dtype_ = DType::kFloat32;
    TakeField(list, 1, values.list_);
    if (values.list_.size() % sizeof(float) != 0) return false;
    values.size_ = static_cast<int64_t>(values.list_.size() / sizeof(float));
  } else if (TakeField(feature, kInt64List, list)) {
    values.dtype_ = DType::kInt64;
    TakeField(list, 1, values.list_);
    values.size_ = CountVarints(values.list_);
  }
  return feature.empty() && list.empty() && values.size_ >= 0;
}

bool ExampleBatch::Scan(int64_t example, std::string_view serialized) {
  for (std::string_view features; TakeField(serialized, 1, features);) {
    for (std::string_view entry; TakeField(features, 1, entry);) {
      std::string_view key;
      std::string_view feature;
      FeatureValues values;
      if (!TakeField(entry, 1, key) || !TakeField(entry, 2, feature) ||
          !entry.empty() || !ScanFeature(feature, values))
        return false;
      if (const auto column = columns_.find(key); column != columns_.end())
        values_[column->second * size() + example] = values;
    }
    if (!features.empty()) return false;
  }
  return serialized.empty();
}

bool ExampleBatch::Parse(int64_t example, std::string_view serialized) {
  if (serialized.size() > std::numeric_limits<int32_t>::max()) return false;
  if (Scan(example, serialized)) return true;
  tensorflow::Example message;
  if (!message.ParseFromString(serialized)) return false;
  message.DiscardUnknownFields();
  return message.SerializeToString(&rewritten_[example]) &&
         Scan(example, rewritten_[example]);
}

absl::Span<const FeatureValues> ExampleBatch::Column(
    std::string_view key) const {
  return absl::MakeConstSpan(values_).subspan(columns_.at(key) * size(),
                                              size());
}

absl::StatusOr<std::string> ExampleFromJson(std::string_view json) {
  tensorflow::Example example;
  if (const absl::Status status =
          google::protobuf::util::JsonStringToMessage(json, &example);
      !status.ok())
    return InvalidArgument("the JSON is no tf.Example: ", status.message());
  return example.SerializeAsString();
}

absl::StatusOr<std::vector<std::optional<FeatureSteps>>> FindFeatureLists(
    std::string_view serialized, absl::Span<const std::string> keys) {
  tensorflow::SequenceExample sequence;
  if (!sequence.ParseFromString(serialized))
    return InvalidArgument("a record is not a serialised tf.SequenceExample");
  const auto& lists = sequence.feature_lists().feature_list();
  std::vector<std::optional<FeatureSteps>> found(keys.size());
  for (size_t i = 0; i < keys.size(); ++i) {
    const auto list = lists.find(keys[i]);
    if (list == lists.end()) continue;
    FeatureSteps& steps = found[i].emplace();
    tensorflow::Example step;
    for (const tensorflow::Feature& feature : list->second.feature()) {
      (*step.mutable_features()->mutable_feature())[keys[i]] = feature;
      steps.push_back(step.SerializeAsString());
    }
  }
  return found;
}

}  // namespace stepscope
