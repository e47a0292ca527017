#include "runtime/kernels/data/iterator.h"

#include <algorithm>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_join.h"
#include "runtime/kernels/data/outside_state.h"

namespace stepscope {
namespace {

bool Agree(const Shape& a, const Shape& b) {
  return !a.has_rank() || !b.has_rank() ||
         std::ranges::equal(a.dims(), b.dims(), DimsAgree);
}

}  // namespace

const std::shared_ptr<const Stage> Pass::kNoStage;

absl::StatusOr<Pass> Pass::Open(const Tensor& dataset, const KernelHost& host) {
  ASSIGN_OR_RETURN(const Dataset* source, ObjectOf<Dataset>(dataset));
  ASSIGN_OR_RETURN(Tensor session, SessionMark(host));
  // The deadlock detector sees only what a step itself waits for.
  const bool runs_ahead =
      host.deadlocks == nullptr || !source->effects.may_wait;
  Pass pass;
  pass.pipeline_ = std::make_shared<Pipeline>(
      std::move(session), host, runs_ahead ? host.background : nullptr);
  pass.cursor_ = source->open();
  return pass;
}

Iterator::Iterator(const Attrs& attrs)
    : dtypes_(attrs.TypeList("output_types")),
      shapes_(attrs.Shapes("output_shapes")),
      shards_(attrs.Find("devices") != nullptr ? attrs.Strings("devices").size()
                                               : 1) {}

absl::Status Iterator::CheckFits(const Attrs& attrs) const {
  if (const AttrValue* dtypes = attrs.Find("output_types");
      dtypes != nullptr && !dtypes->values<DType>().empty() &&
      dtypes->values<DType>() != dtypes_)
    return InvalidArgument("the iterator's output_types are (",
                           absl::StrJoin(dtypes_, ", "), "), not (",
                           absl::StrJoin(dtypes->values<DType>(), ", "), ")");
  if (const AttrValue* shapes = attrs.Find("output_shapes");
      shapes != nullptr && !shapes->values<Shape>().empty() &&
      !std::ranges::equal(shapes->values<Shape>(), shapes_, Agree))
    return InvalidArgument("the iterator's output_shapes are (",
                           absl::StrJoin(shapes_, ", "), "), not (",
                           absl::StrJoin(shapes->values<Shape>(), ", "), ")");
  return absl::OkStatus();
}

absl::Status Iterator::AwaitTurn(const Cancellation& cancellation) {
  while (!turn_.try_acquire_for(std::chrono::milliseconds(20)))
    RETURN_IF_ERROR(cancellation.status());
  return absl::OkStatus();
}

absl::StatusOr<int64_t> Iterator::Start(const Tensor& dataset,
                                        const KernelHost& host,
                                        const Cancellation& cancellation) {
  ASSIGN_OR_RETURN(const Dataset* source, ObjectOf<Dataset>(dataset));
  if (source->origin.op != nullptr)
    RETURN_IF_ERROR(CheckFits(source->origin.attrs()));
  RETURN_IF_ERROR(AwaitTurn(cancellation));
  const absl::Cleanup release = [this] { turn_.release(); };
  ASSIGN_OR_RETURN(pass_, Pass::Open(dataset, host));
  dataset_ = dataset;
  for (HeldElements& shard : shards_) shard.clear();
  next_shard_ = 0;
  return ++passes_;
}

absl::Status Iterator::Restart(const KernelHost& host,
                               const Cancellation& cancellation) {
  RETURN_IF_ERROR(AwaitTurn(cancellation));
  const absl::Cleanup release = [this] { turn_.release(); };
  ASSIGN_OR_RETURN(pass_, Pass::Open(dataset_, host));
  return absl::OkStatus();
}

absl::Status Iterator::CheckStarted(const Tensor& session,
                                    const StepResources& resources) const {
  if (!pass_)
    return FailedPrecondition(
        "the iterator has not been initialized; run its initializer first");
  if (pass_->Request(resources).pipeline->session.object() != session.object())
    return FailedPrecondition("the iterator was started in another session");
  return absl::OkStatus();
}

absl::StatusOr<Tensor> Iterator::Save(const Tensor& session,
                                      const StepResources& resources,
                                      bool refuses_state) {
  RETURN_IF_ERROR(AwaitTurn(resources.cancellation));
  const absl::Cleanup release = [this] { turn_.release(); };
  RETURN_IF_ERROR(CheckStarted(session, resources));
  if (refuses_state) RETURN_IF_ERROR(CheckNoOutsideState(dataset_));
  const ElementRequest request = pass_->Request(resources);
  Bookmark bookmark(Bookmark::Mode::kSave, request);
  bookmark.Keep(*pass_);
  return bookmark.Take();
}

absl::Status Iterator::Restore(const Tensor& saved, const KernelHost& host,
                               const StepResources& resources) {
  ASSIGN_OR_RETURN(const Tensor session, SessionMark(host));
  RETURN_IF_ERROR(AwaitTurn(resources.cancellation));
  const absl::Cleanup release = [this] { turn_.release(); };
  RETURN_IF_ERROR(CheckStarted(session, resources));
  ASSIGN_OR_RETURN(Pass pass, Pass::Open(dataset_, host));
  const ElementRequest request = pass.Request(resources);
  Bookmark bookmark(Bookmark::Mode::kRestore, request, saved);
  bookmark.Keep(pass);
  RETURN_IF_ERROR(bookmark.Finish());
  pass_ = std::move(pass);
  return absl::OkStatus();
}

absl::StatusOr<std::string> Iterator::Describe(const Tensor& session,
                                               const StepResources& resources) {
  RETURN_IF_ERROR(AwaitTurn(resources.cancellation));
  const absl::Cleanup release = [this] { turn_.release(); };
  RETURN_IF_ERROR(CheckStarted(session, resources));
  const ElementRequest request = pass_->Request(resources);
  Bookmark bookmark(Bookmark::Mode::kCount, request);
  bookmark.Keep(*pass_);
  RETURN_IF_ERROR(bookmark.status());
  return DataModelBytes(bookmark.stages());
}

NextElement Iterator::Next(const Tensor& session,
                           const StepResources& resources, int64_t shard,
                           int64_t pass) {
  RETURN_IF_ERROR(AwaitTurn(resources.cancellation));
  const absl::Cleanup release = [this] { turn_.release(); };
  RETURN_IF_ERROR(CheckStarted(session, resources));
  if (shard < 0 || shard >= std::ssize(shards_) ||
      (pass != 0 && pass != passes_))
    return InvalidArgument("the iterator has no shard ", shard,
                           " in incarnation ", pass);
  if (shards_.size() == 1) return pass_->Next(resources);
  while (shards_[shard].empty()) {
    NextElement next = pass_->Next(resources);
    if (!next.ok() || !*next) return next;
    ASSIGN_OR_RETURN(
        HeldElement held,
        HeldElement::Create(**std::move(next), resources.allocator));
    shards_[next_shard_++ % shards_.size()].push_back(std::move(held));
  }
  Element element = std::move(shards_[shard].front().tensors);
  shards_[shard].pop_front();
  return element;
}

absl::Status CheckElement(const Attrs& attrs, const Element& element) {
  if (!std::ranges::equal(element, attrs.TypeList("output_types"), {},
                          &Tensor::dtype))
    return InvalidArgument("the dataset's element does not have output_types");
  const std::vector<Shape>& shapes = attrs.Shapes("output_shapes");
  for (size_t i = 0; i < std::min(shapes.size(), element.size()); ++i) {
    if (!Agree(element[i].shape(), shapes[i]))
      return InvalidArgument(
          "component ", i, " of the dataset's element has the shape ",
          element[i].shape(), ", but output_shapes has ", shapes[i]);
  }
  return absl::OkStatus();
}

absl::Status SetOutputsToElement(KernelContext& context, const Attrs& attrs,
                                 Element element) {
  RETURN_IF_ERROR(CheckElement(attrs, element));
  return SetOutputs(context, std::move(element));
}

absl::Status ElementShapes(const ShapeContext& context) {
  const std::vector<Shape>& shapes = context.attrs.Shapes("output_shapes");
  if (shapes.size() == context.outputs.size())
    std::ranges::copy(shapes, context.outputs.begin());
  return absl::OkStatus();
}

}  // namespace stepscope
