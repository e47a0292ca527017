// What reads a dataset on behalf of steps.

#ifndef STEPSCOPE_RUNTIME_KERNELS_DATA_ITERATOR_H_
#define STEPSCOPE_RUNTIME_KERNELS_DATA_ITERATOR_H_

#include <chrono>
#include <memory>
#include <semaphore>
#include <string>

#include "runtime/kernels/data/batches.h"
#include "runtime/kernels/data/dataset.h"

namespace stepscope {

// One pass over a dataset. Not thread-safe.
class Pass {
 public:
  static absl::StatusOr<Pass> Open(const Tensor& dataset,
                                   const KernelHost& host);

  NextElement Next(const StepResources& resources) const {
    return NextUnlessStopped(cursor_, Request(resources));
  }

  // Returns what the dataset's functions are called with.
  ElementRequest Request(const StepResources& resources) const {
    return {resources, pipeline_, kNoStage};
  }

  const Cursor& cursor() const { return cursor_; }

  void Keep(Bookmark& bookmark) { bookmark.Keep(cursor_); }

 private:
  static const std::shared_ptr<const Stage> kNoStage;

  std::shared_ptr<Pipeline> pipeline_;
  Cursor cursor_;
};

// Deals the elements of a pass to its shards in turn. A plain iterator has one
// shard, and a multi-device iterator one for each device.
//
// Thread-safe: steps take turns. One that waits for its turn can be cancelled,
// since a dataset's function may be reading the same iterator.
class Iterator final : public Object {
 public:
  static constexpr std::string_view kKind = "an iterator";
  std::string_view kind() const override { return kKind; }

  // `attrs` are those of the op that makes it.
  explicit Iterator(const Attrs& attrs);

  // Fails unless elements of these types and shapes could be the iterator's.
  // Empty lists always fit.
  absl::Status CheckFits(const Attrs& attrs) const;

  // Begins a new pass, and returns its number.
  absl::StatusOr<int64_t> Start(const Tensor& dataset, const KernelHost& host,
                                const Cancellation& cancellation);

  // Begins the latest dataset again.
  absl::Status Restart(const KernelHost& host,
                       const Cancellation& cancellation);

  // `session` is the caller's SessionMark. `pass` is a number from Start, or 0
  // for the current pass.
  NextElement Next(const Tensor& session, const StepResources& resources,
                   int64_t shard = 0, int64_t pass = 0);

  // Returns the position, as a vector of variants. That leaves out any state
  // that the dataset's functions use, and with `refuses_state` such functions
  // are an error.
  absl::StatusOr<Tensor> Save(const Tensor& session,
                              const StepResources& resources,
                              bool refuses_state);
  // Goes to a position that was saved from a dataset like the latest. After a
  // failure the iterator is unchanged.
  absl::Status Restore(const Tensor& saved, const KernelHost& host,
                       const StepResources& resources);
  // Returns a serialised ModelProto with the stages and their counts.
  absl::StatusOr<std::string> Describe(const Tensor& session,
                                       const StepResources& resources);

 private:
  // Needs the turn.
  absl::Status CheckStarted(const Tensor& session,
                            const StepResources& resources) const;

  // The caller must release `turn_` if this succeeds.
  absl::Status AwaitTurn(const Cancellation& cancellation);

  const std::vector<DType> dtypes_;
  const std::vector<Shape> shapes_;
  std::binary_semaphore turn_{1};
  Tensor dataset_;
  std::optional<Pass> pass_;
  int64_t passes_ = 0;
  // For each shard, the elements that were dealt to it and not yet read.
  std::vector<HeldElements> shards_;
  size_t next_shard_ = 0;
};

// Sets the outputs to an element, which must have the node's output_types and
// output_shapes.
absl::Status SetOutputsToElement(KernelContext& context, const Attrs& attrs,
                                 Element element);
absl::Status CheckElement(const Attrs& attrs, const Element& element);

// The shape function of an op whose outputs are an element.
absl::Status ElementShapes(const ShapeContext& context);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_DATA_ITERATOR_H_
