// Reads tf.Example records, for kernels, which never see protobuf.

#ifndef STEPSCOPE_RUNTIME_FORMATS_EXAMPLE_H_
#define STEPSCOPE_RUNTIME_FORMATS_EXAMPLE_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "runtime/core/tensor.h"

namespace tensorflow {
class Feature;
}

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

  const tensorflow::Feature* feature_ = nullptr;
  DType dtype_ = DType::kInvalid;
  int64_t size_ = 0;
};

class ExampleBatch {
 public:
  // Parsing needs at most about this many bytes of memory for each serialised
  // byte.
  static constexpr int kMaxBytesPerInputByte = 32;

  explicit ExampleBatch(int64_t size);
  ExampleBatch(ExampleBatch&&) noexcept;
  ~ExampleBatch();

  int64_t size() const;

  // False if the bytes are not an Example. Threads may parse different examples
  // at once.
  bool Parse(int64_t example, std::string_view serialized);

  // The example must have been parsed.
  FeatureValues Find(int64_t example, std::string_view key) const;

 private:
  struct Messages;

  std::unique_ptr<Messages> messages_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_FORMATS_EXAMPLE_H_
