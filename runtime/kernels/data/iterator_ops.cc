// The ops that make, start and read iterators.

#include <map>
#include <mutex>
#include <utility>

#include "absl/random/random.h"
#include "runtime/kernels/data/iterator.h"
#include "runtime/ops/evaluate.h"

namespace stepscope {
namespace {

// Old versions have a second output, whose only use is to keep the resource
// alive.
absl::Status SetHandle(KernelContext& context, std::shared_ptr<Object> object) {
  RETURN_IF_ERROR(
      SetOutputToObject(context, 0, DType::kResource, std::move(object)));
  return context.num_outputs() == 1
             ? absl::OkStatus()
             : SetOutputToObject(context, 1, DType::kVariant, nullptr);
}

absl::Status NewIterator(KernelContext& context, const Attrs& attrs) {
  return SetHandle(context, std::make_shared<Iterator>(attrs));
}

// A dataset keeps its own seeds and cache.
absl::Status NoResource(KernelContext& context) {
  return SetHandle(context, nullptr);
}

// A resource goes with the last tensor that holds it.
absl::Status Nothing(KernelContext& /*context*/) { return absl::OkStatus(); }

// It belongs to the session, whatever its name, as a dataset's functions do.
absl::StatusOr<Tensor> NamedResource(const KernelSpec& spec,
                                     ResourceStore::Make make) {
  const std::string& shared_name = spec.attrs.String("shared_name");
  return spec.host->own_resources.FindOrCreate(
      spec.attrs.String("container"),
      shared_name.empty() ? spec.node_name : shared_name, make);
}

absl::StatusOr<std::unique_ptr<Kernel>> NamedIterator(const KernelSpec& spec) {
  if (spec.attrs.String("shared_name") == kAnonymousName)
    return WithAttrs<NewIterator>(spec);
  ASSIGN_OR_RETURN(Tensor handle, NamedResource(spec, [&] {
                     return std::make_shared<Iterator>(spec.attrs);
                   }));
  ASSIGN_OR_RETURN(const Iterator* iterator, ObjectOf<Iterator>(handle));
  RETURN_IF_ERROR(iterator->CheckFits(spec.attrs));
  return MakeValueKernel(std::move(handle));
}

// An iterator that the first run of its node starts. All plans of a session
// share it.
struct OneShot final : Object {
  static constexpr std::string_view kKind = "a one-shot iterator";
  std::string_view kind() const override { return kKind; }

  std::mutex mutex;
  Tensor iterator;
};

absl::StatusOr<std::unique_ptr<Kernel>> OneShotIterator(
    const KernelSpec& spec) {
  ASSIGN_OR_RETURN(const Tensor handle, NamedResource(spec, [] {
                     return std::make_shared<OneShot>();
                   }));
  ASSIGN_OR_RETURN(OneShot * shot, ObjectOf<OneShot>(handle));
  return MakeClosureKernel([handle, shot, attrs = spec.attrs, host = spec.host,
                            factory = spec.subplans[0]->Detach()](
                               KernelContext& context) {
    const std::lock_guard lock(shot->mutex);
    if (!shot->iterator.has_value()) {
      ASSIGN_OR_RETURN(const Element made,
                       factory->Call({}, context.resources()));
      if (made.size() != 1)
        return InvalidArgument("dataset_factory must return one dataset");
      auto iterator = std::make_shared<Iterator>(attrs);
      RETURN_IF_ERROR(
          iterator->Start(made[0], *host, context.resources().cancellation)
              .status());
      ASSIGN_OR_RETURN(shot->iterator,
                       Tensor::OfObject(DType::kResource, std::move(iterator)));
    }
    context.SetOutput(0, shot->iterator);
    return absl::OkStatus();
  });
}

absl::Status Start(KernelContext& context, const Attrs& /*attrs*/,
                   const KernelHost& host) {
  ASSIGN_OR_RETURN(Iterator * iterator, ObjectOf<Iterator>(context.input(1)));
  ASSIGN_OR_RETURN(const int64_t pass,
                   iterator->Start(context.input(0), host,
                                   context.resources().cancellation));
  if (context.num_outputs() > 0) context.SetOutput(0, Tensor::Scalar(pass));
  return absl::OkStatus();
}

template <bool kAsOptional>
absl::StatusOr<std::unique_ptr<Kernel>> GetNext(const KernelSpec& spec) {
  ASSIGN_OR_RETURN(const Tensor session, SessionMark(*spec.host));
  return MakeClosureKernel([session, attrs = spec.attrs,
                            host = spec.host](KernelContext& context) {
    ASSIGN_OR_RETURN(Iterator * iterator, ObjectOf<Iterator>(context.input(0)));
    int64_t shard = 0;
    int64_t pass = 0;
    if (context.num_inputs() > 1) {
      ASSIGN_OR_RETURN(shard, ToInteger(context.input(1), "shard_num"));
      ASSIGN_OR_RETURN(pass, ToInteger(context.input(2), "incarnation_id"));
    }
    ASSIGN_OR_RETURN(std::optional<Element> next,
                     iterator->Next(session, context.resources(), shard, pass));
    // Inside a dataset's function, the end of an iterator has a meaning.
    if (!next && !kAsOptional && host->restarts_iterators &&
        context.resources().iterator_state == nullptr) {
      RETURN_IF_ERROR(
          iterator->Restart(*host, context.resources().cancellation));
      ASSIGN_OR_RETURN(
          next, iterator->Next(session, context.resources(), shard, pass));
    }
    if (!kAsOptional)
      return next ? SetOutputsToElement(context, attrs, *std::move(next))
                  : absl::OutOfRangeError("End of sequence");
    if (next) RETURN_IF_ERROR(CheckElement(attrs, *next));
    return SetOutputs(context,
                      Evaluate(next ? "OptionalFromValue" : "OptionalNone", {},
                               next.value_or(Element()), context.resources()));
  });
}

// The iterators of a session that have been given a string to be found by.
struct StringHandles final : Object {
  static constexpr std::string_view kKind = "the names of iterators";
  std::string_view kind() const override { return kKind; }

  static absl::StatusOr<StringHandles*> Of(const KernelHost& host) {
    ASSIGN_OR_RETURN(
        const Tensor handle,
        host.own_resources.FindOrCreate("_datasets", "handles", [] {
          return std::make_shared<StringHandles>();
        }));
    return ObjectOf<StringHandles>(handle);
  }

  std::mutex mutex;
  std::map<std::string, std::weak_ptr<Object>> iterators;
};

absl::Status ToStringHandle(KernelContext& context, const Attrs& /*attrs*/,
                            const KernelHost& host) {
  RETURN_IF_ERROR(ObjectOf<Iterator>(context.input(0)).status());
  const ObjectElement& iterator = *context.input(0).data<ObjectElement>();
  ASSIGN_OR_RETURN(StringHandles * handles, StringHandles::Of(host));
  const std::lock_guard lock(handles->mutex);
  std::erase_if(handles->iterators,
                [](const auto& entry) { return entry.second.expired(); });
  auto entry = std::ranges::find_if(handles->iterators, [&](const auto& each) {
    return each.second.lock() == iterator;
  });
  if (entry == handles->iterators.end())
    entry =
        handles->iterators
            .emplace(absl::StrCat(
                         "iterator-",
                         absl::Hex(absl::Uniform<uint64_t>(absl::BitGen()))),
                     iterator)
            .first;
  context.SetOutput(0, Tensor::Scalar(entry->first));
  return absl::OkStatus();
}

absl::Status FromStringHandle(KernelContext& context, const Attrs& attrs,
                              const KernelHost& host) {
  ASSIGN_OR_RETURN(
      const std::string name,
      ScalarOf<std::string>(context.input(0), "the string handle"));
  ASSIGN_OR_RETURN(StringHandles * handles, StringHandles::Of(host));
  std::unique_lock lock(handles->mutex);
  const auto entry = handles->iterators.find(name);
  ObjectElement iterator =
      entry != handles->iterators.end() ? entry->second.lock() : nullptr;
  lock.unlock();
  if (iterator == nullptr)
    return InvalidArgument(
        "the string handle names no iterator of this session");
  RETURN_IF_ERROR(static_cast<Iterator&>(*iterator).CheckFits(attrs));
  return SetHandle(context, std::move(iterator));
}

absl::Status GetDevice(KernelContext& context, const Attrs& /*attrs*/,
                       const KernelHost& host) {
  RETURN_IF_ERROR(ObjectOf<Iterator>(context.input(0)).status());
  context.SetOutput(0, Tensor::Scalar(host.cpu_name));
  return absl::OkStatus();
}

constexpr OpDefinition Reading(OpDefinition op) {
  op.shape = ElementShapes;
  return op.With(op_traits::kReadsIterator);
}

const OpRegistration kOps = {
    OpaqueOp("AnonymousIterator", "() -> (handle: resource)",
             STEPSCOPE_ELEMENT_ATTRS, WithAttrs<NewIterator>),
    OpaqueOp("AnonymousIteratorV2",
             "() -> (handle: resource, deleter: variant)",
             STEPSCOPE_ELEMENT_ATTRS, WithAttrs<NewIterator>),
    OpaqueOp("AnonymousIteratorV3", "() -> (handle: resource)",
             STEPSCOPE_ELEMENT_ATTRS, WithAttrs<NewIterator>),
    OpaqueOp("AnonymousMultiDeviceIterator",
             "() -> (handle: resource, deleter: variant)",
             "devices: list(string) >= 1; " STEPSCOPE_ELEMENT_ATTRS,
             WithAttrs<NewIterator>),
    OpaqueOp("AnonymousMultiDeviceIteratorV3", "() -> (handle: resource)",
             "devices: list(string) >= 1; " STEPSCOPE_ELEMENT_ATTRS,
             WithAttrs<NewIterator>),
    OpaqueOp("Iterator", "() -> (handle: resource)",
             "shared_name: string; container: string; " STEPSCOPE_ELEMENT_ATTRS,
             NamedIterator),
    OpaqueOp("IteratorV2", "() -> (handle: resource)",
             "shared_name: string; container: string; " STEPSCOPE_ELEMENT_ATTRS,
             NamedIterator),
    OpaqueOp("MultiDeviceIterator", "() -> (handle: resource)",
             "devices: list(string) >= 1; shared_name: string; container: "
             "string; " STEPSCOPE_ELEMENT_ATTRS,
             NamedIterator),
    OpaqueOp("OneShotIterator", "() -> (handle: resource)",
             "dataset_factory: func; container: string = ''; shared_name: "
             "string = ''; " STEPSCOPE_ELEMENT_ATTRS,
             OneShotIterator)
        .With(op_traits::kOwnsCalls),
    OpaqueOp("DummySeedGenerator", "() -> (handle: resource)", "",
             FromFunction<NoResource>),
    OpaqueOp("DummyMemoryCache", "() -> (handle: resource)", "",
             FromFunction<NoResource>),
    OpaqueOp("AnonymousMemoryCache",
             "() -> (handle: resource, deleter: variant)", "",
             FromFunction<NoResource>),
    OpaqueOp("DeleteIterator", "(handle: resource, deleter: variant) -> ()", "",
             FromFunction<Nothing>),
    OpaqueOp("DeleteMultiDeviceIterator",
             "(multi_device_iterator: resource, iterators: N * resource, "
             "deleter: variant) -> ()",
             "N: int >= 0", FromFunction<Nothing>),
    OpaqueOp("DeleteMemoryCache", "(handle: resource, deleter: variant) -> ()",
             "", FromFunction<Nothing>),
    OpaqueOp("DeleteSeedGenerator",
             "(handle: resource, deleter: variant) -> ()", "",
             FromFunction<Nothing>),
    OpaqueOp("DeleteRandomSeedGenerator",
             "(handle: resource, deleter: variant) -> ()", "",
             FromFunction<Nothing>),
    OpaqueOp("MakeIterator", "(dataset: variant, iterator: resource) -> ()", "",
             WithHost<Start>)
        .With(op_traits::kStartsIterator),
    OpaqueOp("MultiDeviceIteratorInit",
             "(dataset: variant, multi_device_iterator: resource, "
             "max_buffer_size: int64) -> (incarnation_id: int64)",
             "", WithHost<Start>)
        .With(op_traits::kStartsIterator),
    Reading(OpaqueOp("IteratorGetNext",
                     "(iterator: resource) -> (components: output_types)",
                     STEPSCOPE_ELEMENT_ATTRS, GetNext<false>)),
    Reading(OpaqueOp("IteratorGetNextSync",
                     "(iterator: resource) -> (components: output_types)",
                     STEPSCOPE_ELEMENT_ATTRS, GetNext<false>)),
    Reading(OpaqueOp("MultiDeviceIteratorGetNextFromShard",
                     "(multi_device_iterator: resource, shard_num: int32, "
                     "incarnation_id: int64) -> (components: output_types)",
                     STEPSCOPE_ELEMENT_ATTRS, GetNext<false>)),
    OpaqueOp("IteratorGetNextAsOptional",
             "(iterator: resource) -> (optional: variant)",
             STEPSCOPE_ELEMENT_ATTRS, GetNext<true>)
        .With(op_traits::kReadsIterator),
    OpaqueOp("IteratorToStringHandle",
             "(resource_handle: resource) -> (string_handle: string)", "",
             WithHost<ToStringHandle>),
    OpaqueOp("MultiDeviceIteratorToStringHandle",
             "(multi_device_iterator: resource) -> (string_handle: string)", "",
             WithHost<ToStringHandle>),
    OpaqueOp("IteratorFromStringHandle",
             "(string_handle: string) -> (resource_handle: resource)",
             "output_types: list(type) >= 0 = []; output_shapes: list(shape) "
             ">= 0 = []",
             WithHost<FromStringHandle>),
    OpaqueOp("IteratorFromStringHandleV2",
             "(string_handle: string) -> (resource_handle: resource)",
             "output_types: list(type) >= 0 = []; output_shapes: list(shape) "
             ">= 0 = []",
             WithHost<FromStringHandle>),
    OpaqueOp("MultiDeviceIteratorFromStringHandle",
             "(string_handle: string) -> (multi_device_iterator: resource)",
             "output_types: list(type) >= 0 = []; output_shapes: list(shape) "
             ">= 0 = []",
             WithHost<FromStringHandle>),
    OpaqueOp("IteratorGetDevice", "(resource: resource) -> (device: string)",
             "", WithHost<GetDevice>),
};

}  // namespace
}  // namespace stepscope
