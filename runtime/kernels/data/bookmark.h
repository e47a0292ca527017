// The position of a pass over a dataset, for a checkpoint. A cursor lists its
// state with Keep, and that one list serves both to save and to restore it.

#ifndef STEPSCOPE_RUNTIME_KERNELS_DATA_BOOKMARK_H_
#define STEPSCOPE_RUNTIME_KERNELS_DATA_BOOKMARK_H_

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtime/formats/data_model.h"
#include "runtime/kernels/list/held_element.h"
#include "runtime/ops/kernel.h"
#include "runtime/ops/portable/philox.h"

namespace stepscope {

class Bookmark;
struct ElementRequest;

template <typename T>
concept KeepsItself =
    requires(T& value, Bookmark& bookmark) { value.Keep(bookmark); };

// A position in something of a known size. Restoring checks it.
struct Index {
  int64_t value = 0;
  int64_t size = 0;

  bool at_end() const { return value == size; }
};

// After the first error the calls do nothing. Check status() at the end.
class Bookmark {
 public:
  enum class Mode {
    kSave,
    kRestore,
    // Only the stages are listed, and no state is read.
    kCount,
  };

  // To restore, pass the result of Take as `saved`.
  Bookmark(Mode mode, const ElementRequest& request, const Tensor& saved = {});

  Mode mode() const { return mode_; }
  bool is_restoring() const { return mode_ == Mode::kRestore; }
  // What a cursor needs to open its input again.
  const ElementRequest& request() const { return request_; }

  const absl::Status& status() const { return status_; }
  bool ok() const { return status_.ok(); }
  void Fail(const absl::Status& status) { status_.Update(status); }
  // Fails unless the state that was restored is one that the cursor can have.
  void Require(bool holds);

  // Returns what was saved, as a vector of variants.
  absl::StatusOr<Tensor> Take();
  // Returns the error, if any, of a restoration that must have read everything.
  absl::Status Finish();

  // The stages that are entered between these two calls are read by this one.
  void EnterStage(std::string_view name, int64_t& elements);
  void LeaveStage() { stage_ = stages_[stage_].reader; }
  absl::Span<const StageCount> stages() const { return stages_; }

  template <typename... Ts>
  void Keep(Ts&... values) {
    ((ok() ? One(values) : void()), ...);
  }

  // Returns the flag that was saved.
  bool Flag(bool value) {
    Keep(value);
    return value && ok();
  }

  // Returns the size of a sequence that was saved, whose items must follow.
  int64_t Count(size_t size);

 private:
  void One(int64_t& value);
  void One(bool& value);
  void One(Index& index);
  void One(std::string& text);
  void One(Philox& random);
  void One(absl::Status& status);
  void One(Tensor& tensor);
  void One(HeldElement& element);
  void Plain(Tensor& tensor);
  void Objects(Tensor& tensor);

  template <KeepsItself T>
  void One(T& value) {
    value.Keep(*this);
  }

  template <typename Sequence>
    requires(!KeepsItself<Sequence>) &&
            requires(Sequence& items) { items.emplace_back(); }
  void One(Sequence& items) {
    const size_t count = Count(items.size());
    if (is_restoring()) items.resize(count);
    for (auto& item : items) Keep(item);
  }

  template <typename T>
  void One(std::map<int64_t, T>& items) {
    std::vector<int64_t> keys;
    keys.reserve(items.size());
    for (const auto& [key, item] : items) keys.push_back(key);
    Keep(keys);
    for (const int64_t key : keys) Keep(items[key]);
  }

  template <typename T>
  void One(std::optional<T>& value) {
    if (Flag(value.has_value())) {
      Keep(value ? *value : value.emplace());
    } else if (is_restoring()) {
      value.reset();
    }
  }

  template <typename T>
  void One(absl::StatusOr<T>& value) {
    absl::Status status = value.status();
    Keep(status);
    if (is_restoring()) value = status.ok() ? absl::StatusOr<T>(T()) : status;
    if (value.ok()) Keep(*value);
  }

  const Mode mode_;
  const ElementRequest& request_;
  absl::Status status_;
  std::vector<int64_t> numbers_;
  std::vector<Tensor> tensors_;
  // How many of each have been restored.
  size_t next_number_ = 0;
  size_t next_tensor_ = 0;
  int depth_ = 0;
  std::vector<StageCount> stages_;
  int stage_ = -1;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_DATA_BOOKMARK_H_
