// The ops that read a dataset, or ask about one.

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "runtime/kernels/data/dataset.h"
#include "runtime/ops/evaluate.h"
#include "runtime/ops/kernel_host.h"
#include "runtime/ops/resource_store.h"

namespace stepscope {
namespace {

// Thread-safe: steps take turns. One that waits for its turn can be cancelled,
// since a dataset's function may be reading the same iterator.
class Iterator final : public Object {
 public:
  static constexpr std::string_view kKind = "an iterator";
  std::string_view kind() const override { return kKind; }

  absl::Status Use(const Cancellation& cancellation,
                   absl::FunctionRef<absl::Status(Cursor&)> use) {
    std::unique_lock lock(mutex_);
    while (!free_.wait_for(lock, std::chrono::milliseconds(20),
                           [&] { return !is_busy_; }))
      RETURN_IF_ERROR(cancellation.status());
    is_busy_ = true;
    lock.unlock();
    const absl::Cleanup release = [&] {
      lock.lock();
      is_busy_ = false;
      free_.notify_one();
    };
    return use(cursor_);
  }

 private:
  std::mutex mutex_;
  std::condition_variable free_;
  bool is_busy_ = false;
  Cursor cursor_;
};

absl::Status SetHandle(KernelContext& context, std::shared_ptr<Object> object) {
  ASSIGN_OR_RETURN(Tensor handle,
                   Tensor::OfObject(DType::kResource, std::move(object)));
  context.SetOutput(0, std::move(handle));
  return absl::OkStatus();
}

absl::Status NewIterator(KernelContext& context) {
  return SetHandle(context, std::make_shared<Iterator>());
}

// A dataset keeps its own seeds and cache.
absl::Status NoResource(KernelContext& context) {
  return SetHandle(context, nullptr);
}

// It belongs to the session, whatever its name, as a dataset's functions do.
class NamedIterator final : public Kernel {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const KernelSpec& spec) {
    auto kernel = std::make_unique<NamedIterator>();
    const std::string& shared_name = spec.attrs.String("shared_name");
    ASSIGN_OR_RETURN(kernel->handle_,
                     spec.host->own_resources.FindOrCreate(
                         spec.attrs.String("container"),
                         shared_name.empty() ? spec.node_name : shared_name,
                         [] { return std::make_shared<Iterator>(); }));
    return kernel;
  }

  absl::Status Run(KernelContext& context) const override {
    context.SetOutput(0, handle_);
    return absl::OkStatus();
  }

 private:
  Tensor handle_;
};

absl::Status Start(KernelContext& context) {
  ASSIGN_OR_RETURN(const Dataset* dataset, ObjectOf<Dataset>(context.input(0)));
  ASSIGN_OR_RETURN(Iterator * iterator, ObjectOf<Iterator>(context.input(1)));
  return iterator->Use(context.resources().cancellation, [&](Cursor& cursor) {
    cursor = [inner = dataset->open(),
              store = std::make_shared<ResourceStore>()](
                 const ElementRequest& request) {
      StepResources resources = request.resources;
      resources.iterator_state = store.get();
      return inner({resources, request.session});
    };
    return absl::OkStatus();
  });
}

template <bool kAsOptional>
class GetNext final : public Kernel {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const KernelSpec& spec) {
    auto kernel = std::make_unique<GetNext>();
    kernel->types_ = spec.attrs.TypeList("output_types");
    ASSIGN_OR_RETURN(kernel->session_, SessionMark(spec));
    return kernel;
  }

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(Iterator * iterator, ObjectOf<Iterator>(context.input(0)));
    const StepResources& resources = context.resources();
    std::optional<Element> next;
    RETURN_IF_ERROR(iterator->Use(resources.cancellation, [&](Cursor& cursor) {
      if (cursor == nullptr)
        return FailedPrecondition(
            "the iterator has no dataset; run its initializer first");
      ASSIGN_OR_RETURN(next, cursor({resources, session_.object()}));
      return absl::OkStatus();
    }));
    if (next && !std::ranges::equal(*next, types_, {}, &Tensor::dtype))
      return InvalidArgument(
          "the dataset's element does not have output_types");
    if (kAsOptional) {
      ASSIGN_OR_RETURN(next,
                       Evaluate(next ? "OptionalFromValue" : "OptionalNone", {},
                                next.value_or(Element()), resources));
    }
    if (!next) return absl::OutOfRangeError("End of sequence");
    for (int i = 0; i < context.num_outputs(); ++i)
      context.SetOutput(i, std::move((*next)[i]));
    return absl::OkStatus();
  }

 private:
  std::vector<DType> types_;
  Tensor session_;
};

template <auto kField>
absl::Status Describe(KernelContext& context) {
  ASSIGN_OR_RETURN(const Dataset* dataset, ObjectOf<Dataset>(context.input(0)));
  context.SetOutput(0, Tensor::Scalar(dataset->*kField));
  return absl::OkStatus();
}

constexpr std::string_view kGivesHandle = "() -> (handle: resource)";
constexpr std::string_view kGivesElement =
    "(iterator: resource) -> (components: output_types)";
constexpr std::string_view kAttrs = STEPSCOPE_ELEMENT_ATTRS;

const OpRegistration kOps = {
    OpaqueOp("AnonymousIteratorV3", kGivesHandle, kAttrs,
             FromFunction<NewIterator>),
    OpaqueOp("IteratorV2", kGivesHandle,
             "shared_name: string; container: string; " STEPSCOPE_ELEMENT_ATTRS,
             NamedIterator::Create),
    OpaqueOp("DummySeedGenerator", kGivesHandle, "", FromFunction<NoResource>),
    OpaqueOp("DummyMemoryCache", kGivesHandle, "", FromFunction<NoResource>),
    OpaqueOp("MakeIterator", "(dataset: variant, iterator: resource) -> ()", "",
             FromFunction<Start>),
    OpaqueOp("IteratorGetNext", kGivesElement, kAttrs, GetNext<false>::Create),
    OpaqueOp("IteratorGetNextSync", kGivesElement, kAttrs,
             GetNext<false>::Create),
    OpaqueOp("IteratorGetNextAsOptional",
             "(iterator: resource) -> (optional: variant)", kAttrs,
             GetNext<true>::Create),
    OpaqueOp("DatasetCardinality",
             "(input_dataset: variant) -> (cardinality: int64)",
             "cardinality_options: string = ''",
             FromFunction<Describe<&Dataset::cardinality>>, false),
    OpaqueOp("GetOptions",
             "(input_dataset: variant) -> (serialized_options: string)", "",
             FromFunction<Describe<&Dataset::options>>, false),
};

}  // namespace
}  // namespace stepscope
