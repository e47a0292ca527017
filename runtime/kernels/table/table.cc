#include "runtime/kernels/table/table.h"

#include <cstring>

#include "absl/container/flat_hash_map.h"
#include "runtime/kernels/string/text_budget.h"

namespace stepscope {
namespace {

constexpr auto kKeyTypes = kIndexTypes + Types<std::string>();

// A slot of the index, at its lowest load.
constexpr double kIndexBytesPerKey = 64;

// Reads the elements of any dtype as bytes, so that one index serves them all.
class ElementBytes {
 public:
  explicit ElementBytes(const Tensor& tensor)
      : tensor_(tensor), size_(DTypeSize(tensor.dtype())) {}

  std::string_view operator[](int64_t i) const {
    if (tensor_.dtype() == DType::kString)
      return tensor_.data<std::string>()[i];
    return {tensor_.data<char>() + i * size_, size_};
  }

 private:
  const Tensor& tensor_;
  const size_t size_;
};

}  // namespace

struct Table::Entries {
  Tensor keys;
  Tensor values;
  // From the bytes of an element of `keys` to the position of its value.
  absl::flat_hash_map<std::string_view, int64_t> index;
};

absl::StatusOr<std::shared_ptr<Object>> Table::Create(Mode mode,
                                                      DType key_dtype,
                                                      DType value_dtype) {
  if (!kKeyTypes.Contains(key_dtype)) return UnsupportedDType(key_dtype);
  if (!kAllTypes.Contains(value_dtype)) return UnsupportedDType(value_dtype);
  return std::shared_ptr<Object>(new Table(mode, key_dtype, value_dtype));
}

absl::Status Table::CheckDTypes(DType key_dtype, DType value_dtype) const {
  if (key_dtype == key_dtype_ && value_dtype == value_dtype_)
    return absl::OkStatus();
  return InvalidArgument("the table maps ", key_dtype_, " to ", value_dtype_,
                         ", not ", key_dtype, " to ", value_dtype);
}

int64_t Table::size() const {
  const std::shared_ptr<const Entries> current = entries();
  return current != nullptr ? std::ssize(current->index) : 0;
}

absl::Status Table::Fill(const Tensor& keys, const Tensor& values,
                         const KernelContext& context) {
  RETURN_IF_ERROR(CheckDTypes(keys.dtype(), values.dtype()));
  if (keys.shape() != values.shape()) {
    return InvalidArgument("the keys have the shape ", keys.shape(),
                           ", but the values ", values.shape());
  }
  const int64_t count = keys.num_elements();
  RETURN_IF_ERROR(TextBudget(context).CheckRoomFor(kIndexBytesPerKey * count));
  const auto fresh = std::make_shared<Entries>(keys, values);
  fresh->index.reserve(count);
  const ElementBytes key_at(fresh->keys);
  const ElementBytes value_at(fresh->values);
  for (int64_t i = 0; i < count; ++i) {
    int64_t& position = fresh->index.try_emplace(key_at[i], i).first->second;
    if (mode_ == Mode::kFixed && value_at[position] != value_at[i]) {
      return FailedPrecondition("entries ", position, " and ", i,
                                " give one key different values");
    }
    position = i;
  }

  const std::lock_guard lock(mutex_);
  if (mode_ == Mode::kMutable || entries_ == nullptr) {
    entries_ = fresh;
  } else if (entries_->index.size() != fresh->index.size()) {
    return FailedPrecondition("the table is already filled with other data");
  }
  return absl::OkStatus();
}

absl::StatusOr<Tensor> Table::Find(const Tensor& keys, const Tensor& fallback,
                                   const KernelContext& context) const {
  RETURN_IF_ERROR(CheckDTypes(keys.dtype(), fallback.dtype()));
  if (fallback.rank() != 0 && fallback.shape() != keys.shape()) {
    return InvalidArgument("the default must be a scalar or have the shape ",
                           keys.shape(), ", not ", fallback.shape());
  }
  const std::shared_ptr<const Entries> current = entries();
  if (current == nullptr && mode_ == Mode::kFixed) {
    return FailedPrecondition(
        "the table is not initialised; run its initialiser first, as with "
        "--init NODE");
  }
  const Entries no_entries;
  const Entries& known = current != nullptr ? *current : no_entries;
  const ElementBytes key_at(keys);
  const ElementBytes value_at(known.values);
  const ElementBytes fallback_at(fallback);
  // TensorFlow's fixed tables use only the first default.
  const bool has_own_default = mode_ == Mode::kMutable && fallback.rank() != 0;
  const auto look_up = [&](int64_t i) {
    const auto found = known.index.find(key_at[i]);
    return found != known.index.end() ? value_at[found->second]
                                      : fallback_at[has_own_default ? i : 0];
  };

  ASSIGN_OR_RETURN(Tensor values,
                   context.AllocateTemporary(value_dtype_, keys.shape()));
  if (value_dtype_ == DType::kString) {
    TextBudget budget(context);
    for (int64_t i = 0; i < keys.num_elements(); ++i) {
      const std::string_view text = look_up(i);
      RETURN_IF_ERROR(budget.Spend(text.size()));
      values.mutable_data<std::string>()[i] = text;
    }
    return values;
  }
  context.pool().ParallelFor(
      keys.num_elements(), /*cycles_each=*/60, [&](int64_t begin, int64_t end) {
        for (int64_t i = begin; i < end; ++i) {
          const std::string_view bytes = look_up(i);
          std::memcpy(values.mutable_bytes() + i * bytes.size(), bytes.data(),
                      bytes.size());
        }
      });
  return values;
}

std::shared_ptr<const Table::Entries> Table::entries() const {
  const std::lock_guard lock(mutex_);
  return entries_;
}

}  // namespace stepscope
