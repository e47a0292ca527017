// A map from tensors to tensors. Like a list it is a value, which an op changes
// in place only if nothing else refers to it.

#include <map>

#include "runtime/kernels/list/elements.h"
#include "runtime/kernels/list/variant.h"
#include "runtime/ops/composition.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

struct TensorMap final : Variant {
  static constexpr std::string_view kKind = "a tensor map";

  std::string_view kind() const override { return kKind; }
  OrError Zeros(const StepResources& /*resources*/) const override {
    return std::make_shared<TensorMap>();
  }
  OrError Plus(const Tensor& other,
               const StepResources& resources) const override {
    ASSIGN_OR_RETURN(const TensorMap* more, ObjectOf<TensorMap>(other));
    auto sum = std::make_shared<TensorMap>(*this);
    for (const auto& [bytes, entry] : more->entries) {
      const auto [place, is_new] = sum->entries.emplace(bytes, entry);
      if (!is_new) {
        ASSIGN_OR_RETURN(
            const std::vector<Tensor> added,
            Evaluate("AddN", {}, {place->second.value, entry.value},
                     resources));
        place->second.value = added[0];
      }
      RETURN_IF_ERROR(sum->Admit(place->second.value));
    }
    return sum;
  }

  struct Entry {
    Tensor key, value;
  };
  // By the keys' spellings.
  std::map<std::string, Entry> entries;
};

// Equal for keys of the same dtype, shape and elements.
absl::StatusOr<std::string> Spelling(const Tensor& key) {
  if (HoldsObject(key.dtype())) return UnsupportedDType(key.dtype());
  std::string text = absl::StrCat(key.dtype(), key.shape());
  if (key.dtype() != DType::kString)
    return text.append(reinterpret_cast<const char*>(key.bytes()),
                       key.num_bytes());
  for (const std::string& each : key.values<std::string>())
    absl::StrAppend(&text, each.size(), ":", each);
  return text;
}

absl::Status Empty(KernelContext& context) {
  return SetOutputToVariant(context, 0, std::make_shared<TensorMap>());
}

// Inserts if there is a value, and otherwise erases.
absl::Status Change(KernelContext& context) {
  ASSIGN_OR_RETURN(TensorMap * map, ObjectOf<TensorMap>(context.input(0)));
  ASSIGN_OR_RETURN(const std::string key, Spelling(context.input(1)));
  if (context.IsLastUseOfInput(0)) {
    context.SetOutput(0, context.input(0));
  } else {
    const auto copy = std::make_shared<TensorMap>(*map);
    RETURN_IF_ERROR(SetOutputToVariant(context, 0, copy));
    map = copy.get();
  }
  if (context.num_inputs() == 2)
    return map->entries.erase(key) > 0
               ? absl::OkStatus()
               : InvalidArgument("the map lacks the key");
  RETURN_IF_ERROR(map->Admit(context.input(2)));
  map->entries[key] = {context.input(1), context.input(2)};
  return absl::OkStatus();
}

// With a dtype for the value it gives the value, and otherwise whether there is
// one.
absl::Status Find(KernelContext& context, const Attrs& attrs) {
  ASSIGN_OR_RETURN(const TensorMap* map, ObjectOf<TensorMap>(context.input(0)));
  ASSIGN_OR_RETURN(const std::string key, Spelling(context.input(1)));
  const auto found = map->entries.find(key);
  if (attrs.Find("value_dtype") == nullptr)
    return SetOutputs(context, {{Tensor::Scalar(found != map->entries.end())}});
  if (found == map->entries.end())
    return InvalidArgument("the map lacks the key");
  RETURN_IF_ERROR(
      CheckElementType(found->second.value.dtype(), attrs.Type("value_dtype")));
  return SetOutputs(context, {{found->second.value}});
}

absl::Status Size(KernelContext& context) {
  ASSIGN_OR_RETURN(const TensorMap* map, ObjectOf<TensorMap>(context.input(0)));
  return SetOutputs(
      context, {{Tensor::Scalar(static_cast<int32_t>(map->entries.size()))}});
}

absl::Status Keys(KernelContext& context, const Attrs& attrs) {
  ASSIGN_OR_RETURN(const TensorMap* map, ObjectOf<TensorMap>(context.input(0)));
  if (map->entries.empty()) return InvalidArgument("the map is empty");
  std::vector<Tensor> keys;
  for (const auto& [bytes, entry] : map->entries) {
    RETURN_IF_ERROR(
        CheckElementType(entry.key.dtype(), attrs.Type("key_dtype")));
    keys.push_back(entry.key);
  }
  return SetOutputs(context, Evaluate("Pack", {}, keys, context.resources()));
}

const OpRegistration kOps = {
    OpaqueOp("EmptyTensorMap", "() -> (handle: variant)", "",
             FromFunction<Empty>, /*stateful=*/false),
    OpaqueOp("TensorMapInsert",
             "(input_handle: variant, key: key_dtype, value: value_dtype) -> "
             "(output_handle: variant)",
             "key_dtype: type; value_dtype: type", FromFunction<Change>,
             /*stateful=*/false),
    OpaqueOp(
        "TensorMapErase",
        "(input_handle: variant, key: key_dtype) -> (output_handle: variant)",
        "key_dtype: type; value_dtype: type", FromFunction<Change>,
        /*stateful=*/false),
    OpaqueOp("TensorMapLookup",
             "(input_handle: variant, key: key_dtype) -> (value: value_dtype)",
             "key_dtype: type; value_dtype: type", WithAttrs<Find>,
             /*stateful=*/false),
    OpaqueOp("TensorMapHasKey",
             "(input_handle: variant, key: key_dtype) -> (has_key: bool)",
             "key_dtype: type", WithAttrs<Find>, /*stateful=*/false),
    OpaqueOp("TensorMapSize", "(input_handle: variant) -> (size: int32)", "",
             FromFunction<Size>, /*stateful=*/false),
    OpaqueOp("TensorMapStackKeys",
             "(input_handle: variant) -> (keys: key_dtype)", "key_dtype: type",
             WithAttrs<Keys>, /*stateful=*/false),
};

}  // namespace
}  // namespace stepscope
