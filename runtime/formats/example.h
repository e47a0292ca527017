// Reads tf.Example records, for kernels, which never see protobuf.

#ifndef STEPSCOPE_RUNTIME_FORMATS_EXAMPLE_H_
#define STEPSCOPE_RUNTIME_FORMATS_EXAMPLE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "runtime/core/tensor.h"

namespace stepscope {

inline constexpr Types<float, int64_t, std::string> kFeatureTypes;

// One feature of one example. Valid for as long as its batch is.
class FeatureValues {
 public:
  // False if the example lacks the feature, or gives it no list. An empty list
  // exists.
  bool exists() const { return dtype_ != DType::kInvalid; }
  DType dtype() const { return dtype_; }
  int64_t size() const { return size_; }

  // Copies the values, if any, into `target` from element `first` on. `target`
  // must have their dtype, and room for them.
  void CopyTo(Tensor& target, int64_t first) const;

 private:
  friend class ExampleBatch;

  // The elements as they are serialised.
  std::string_view list_;
  DType dtype_ = DType::kInvalid;
  int64_t size_ = 0;
};

// Finds the features of some keys in the serialised records themselves, which
// is several times as fast as making messages of them.
class ExampleBatch {
 public:
  // An unusual record needs at most about this many bytes of memory for each
  // serialised byte.
  static constexpr int kMaxBytesPerInputByte = 32;

  // The keys must outlive the batch.
  ExampleBatch(int64_t size, absl::Span<const std::string_view> keys);

  int64_t size() const { return std::ssize(rewritten_); }
  // False if the bytes are not an Example. They must outlive the batch. Threads
  // may parse different examples at once.
  bool Parse(int64_t example, std::string_view serialized);
  // Returns the feature of each example. `key` must be one of the batch's.
  absl::Span<const FeatureValues> Column(std::string_view key) const;

 private:
  // False unless the record is laid out as protobuf's own writer does it.
  bool Scan(int64_t example, std::string_view serialized);
  static bool ScanFeature(std::string_view feature, FeatureValues& values);

  absl::flat_hash_map<std::string_view, int64_t> columns_;
  // A column after a column.
  std::vector<FeatureValues> values_;
  // The usual form of each record that came in another.
  std::vector<std::string> rewritten_;
};

// Returns the serialised Example that a JSON text describes.
absl::StatusOr<std::string> ExampleFromJson(std::string_view json);

// The steps of one feature list, each as a serialised Example with that one
// feature.
using FeatureSteps = std::vector<std::string>;

// Returns the list of each key in a serialised SequenceExample, or nothing
// where it lacks the key.
absl::StatusOr<std::vector<std::optional<FeatureSteps>>> FindFeatureLists(
    std::string_view serialized, absl::Span<const std::string> keys);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_FORMATS_EXAMPLE_H_
