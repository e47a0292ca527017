#include "runtime/formats/example.h"

#include <algorithm>
#include <limits>
#include <vector>

#include "google/protobuf/arena.h"
#include "proto/tensorflow/example.pb.h"

namespace stepscope {

void FeatureValues::CopyTo(Tensor& target, int64_t first) const {
  if (dtype_ == DType::kFloat32) {
    std::copy_n(feature_->float_list().value().data(), size_,
                target.mutable_data<float>() + first);
  } else if (dtype_ == DType::kInt64) {
    std::copy_n(feature_->int64_list().value().data(), size_,
                target.mutable_data<int64_t>() + first);
  } else if (dtype_ == DType::kString) {
    std::copy_n(feature_->bytes_list().value().begin(), size_,
                target.mutable_data<std::string>() + first);
  }
}

struct ExampleBatch::Messages {
  google::protobuf::Arena arena;
  std::vector<tensorflow::Example*> examples;
};

ExampleBatch::ExampleBatch(int64_t size)
    : messages_(std::make_unique<Messages>()) {
  messages_->examples.resize(size);
}

ExampleBatch::ExampleBatch(ExampleBatch&&) noexcept = default;
ExampleBatch::~ExampleBatch() = default;

int64_t ExampleBatch::size() const { return std::ssize(messages_->examples); }

bool ExampleBatch::Parse(int64_t example, std::string_view serialized) {
  auto* message =
      google::protobuf::Arena::Create<tensorflow::Example>(&messages_->arena);
  messages_->examples[example] = message;
  return serialized.size() <= std::numeric_limits<int32_t>::max() &&
         message->ParseFromString(serialized);
}

FeatureValues ExampleBatch::Find(int64_t example, std::string_view key) const {
  const auto& features = messages_->examples[example]->features().feature();
  const auto found = features.find(key);
  FeatureValues values;
  if (found == features.end()) return values;
  const tensorflow::Feature& feature = found->second;
  values.feature_ = &feature;
  if (feature.has_float_list()) {
    values.dtype_ = DType::kFloat32;
    values.size_ = feature.float_list().value_size();
  } else if (feature.has_int64_list()) {
    values.dtype_ = DType::kInt64;
    values.size_ = feature.int64_list().value_size();
  } else if (feature.has_bytes_list()) {
    values.dtype_ = DType::kString;
    values.size_ = feature.bytes_list().value_size();
  }
  return values;
}

}  // namespace stepscope
