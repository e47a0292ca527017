#include "runtime/kernels/table/table.h"

#include <cstring>
#include <mutex>

#include "runtime/kernels/string/text_budget.h"

namespace stepscope {
namespace {

constexpr auto kKeyTypes = kIndexTypes + Types<std::string>();

// A slot of the map at its lowest load, and the characters.
double EntryBytes(std::string_view key, std::string_view value) {
  constexpr size_t kSlotBytes = 150;
  return static_cast<double>(kSlotBytes + key.size() + value.size());
}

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

// Returns the size that the entries would add if every key were new.
double BytesOfEntries(const Tensor& keys, const Tensor& values) {
  const ElementBytes key_at(keys);
  const ElementBytes value_at(values);
  double total = 0;
  for (int64_t i = 0; i < keys.num_elements(); ++i)
    total += EntryBytes(key_at[i], value_at[i]);
  return total;
}

void SetElement(Tensor& tensor, int64_t i, std::string_view bytes) {
  if (tensor.dtype() == DType::kString) {
    tensor.mutable_data<std::string>()[i] = bytes;
  } else {
    std::memcpy(tensor.mutable_bytes() + i * bytes.size(), bytes.data(),
                bytes.size());
  }
}

}  // namespace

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

bool Table::is_filled() const {
  const std::shared_lock lock(mutex_);
  return is_filled_;
}

int64_t Table::size() const {
  const std::shared_lock lock(mutex_);
  return std::ssize(entries_);
}

absl::Status Table::Fill(const Tensor& keys, const Tensor& values,
                         const KernelContext& context) {
  RETURN_IF_ERROR(CheckPairs(keys, values));
  if (mode_ == Mode::kFixed && keys.num_elements() == 0)
    return InvalidArgument("a fixed table needs at least one entry");
  Allocator& allocator = context.resources().allocator;
  MemoryCharge charge;
  RETURN_IF_ERROR(charge.Resize(allocator, BytesOfEntries(keys, values)));
  Entries fresh;
  fresh.reserve(keys.num_elements());
  const ElementBytes key_at(keys);
  const ElementBytes value_at(values);
  for (int64_t i = 0; i < keys.num_elements(); ++i) {
    std::string& value =
        fresh.try_emplace(key_at[i], value_at[i]).first->second;
    if (value == value_at[i]) continue;
    if (mode_ == Mode::kFixed)
      return FailedPrecondition(
          "entry ", i, " and an earlier one give one key different values");
    value = value_at[i];
  }
  double bytes = 0;
  for (const auto& [key, value] : fresh) bytes += EntryBytes(key, value);
  RETURN_IF_ERROR(charge.Resize(allocator, bytes));

  const std::lock_guard lock(mutex_);
  if (mode_ == Mode::kMutable || !is_filled_) {
    entries_.swap(fresh);
    charge_ = std::move(charge);
    is_filled_ = true;
  } else if (entries_.size() != fresh.size()) {
    return FailedPrecondition("the table is already filled with other data");
  }
  return absl::OkStatus();
}

absl::Status Table::Insert(const Tensor& keys, const Tensor& values,
                           const KernelContext& context) {
  RETURN_IF_ERROR(CheckPairs(keys, values));
  RETURN_IF_ERROR(CheckMutable());
  const ElementBytes key_at(keys);
  const ElementBytes value_at(values);
  const std::lock_guard lock(mutex_);
  Allocator& allocator = context.resources().allocator;
  double bytes =
      static_cast<double>(charge_.bytes()) + BytesOfEntries(keys, values);
  RETURN_IF_ERROR(charge_.Resize(allocator, bytes));
  for (int64_t i = 0; i < keys.num_elements(); ++i) {
    const auto [entry, is_new] = entries_.try_emplace(key_at[i], value_at[i]);
    if (is_new) continue;
    bytes -= EntryBytes(entry->first, entry->second);
    // Assigning would keep the room of a longer value.
    std::string(value_at[i]).swap(entry->second);
  }
  return charge_.Resize(allocator, bytes);
}

absl::Status Table::Remove(const Tensor& keys, const KernelContext& context) {
  RETURN_IF_ERROR(CheckDTypes(keys.dtype(), value_dtype_));
  RETURN_IF_ERROR(CheckMutable());
  const ElementBytes key_at(keys);
  const std::lock_guard lock(mutex_);
  auto bytes = static_cast<double>(charge_.bytes());
  for (int64_t i = 0; i < keys.num_elements(); ++i) {
    if (const auto entry = entries_.extract(key_at[i]))
      bytes -= EntryBytes(entry.key(), entry.mapped());
  }
  // The map keeps its slots unless it is told otherwise.
  if (entries_.size() < entries_.capacity() / 8) entries_.rehash(0);
  return charge_.Resize(context.resources().allocator, bytes);
}

absl::StatusOr<std::pair<Tensor, Tensor>> Table::Export(
    const KernelContext& context) const {
  const std::shared_lock lock(mutex_);
  RETURN_IF_ERROR(CheckReadable());
  ASSIGN_OR_RETURN(Tensor keys, context.AllocateTemporary(
                                    key_dtype_, {std::ssize(entries_)}));
  ASSIGN_OR_RETURN(Tensor values,
                   context.AllocateTemporary(value_dtype_, keys.shape()));
  TextBudget budget(context);
  for (int64_t i = 0; const auto& [key, value] : entries_) {
    RETURN_IF_ERROR(budget.Spend(key.size() + value.size()));
    SetElement(keys, i, key);
    SetElement(values, i++, value);
  }
  return std::pair(keys, values);
}

absl::StatusOr<Tensor> Table::Find(const Tensor& keys, const Tensor& fallback,
                                   const KernelContext& context) const {
  RETURN_IF_ERROR(CheckDTypes(keys.dtype(), fallback.dtype()));
  if (fallback.rank() != 0 && fallback.shape() != keys.shape()) {
    return InvalidArgument("the default must be a scalar or have the shape ",
                           keys.shape(), ", not ", fallback.shape());
  }
  const std::shared_lock lock(mutex_);
  RETURN_IF_ERROR(CheckReadable());
  const ElementBytes key_at(keys);
  const ElementBytes fallback_at(fallback);
  // TensorFlow's fixed tables use only the first default.
  const bool has_own_default = mode_ == Mode::kMutable && fallback.rank() != 0;
  const auto look_up = [&](int64_t i) -> std::string_view {
    const auto found = entries_.find(key_at[i]);
    return found != entries_.end() ? found->second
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
  context.pool().ParallelFor(keys.num_elements(), /*cycles_each=*/60,
                             [&](int64_t begin, int64_t end) {
                               for (int64_t i = begin; i < end; ++i)
                                 SetElement(values, i, look_up(i));
                             });
  return values;
}

absl::Status Table::CheckPairs(const Tensor& keys, const Tensor& values) const {
  RETURN_IF_ERROR(CheckDTypes(keys.dtype(), values.dtype()));
  if (keys.shape() != values.shape())
    return InvalidArgument("the keys have the shape ", keys.shape(),
                           ", but the values ", values.shape());
  return absl::OkStatus();
}

absl::Status Table::CheckMutable() const {
  if (mode_ == Mode::kMutable) return absl::OkStatus();
  return Unimplemented("only a mutable table can be changed");
}

absl::Status Table::CheckReadable() const {
  if (is_filled_ || mode_ == Mode::kMutable) return absl::OkStatus();
  return FailedPrecondition(
      "the table is not initialised; run its initialiser first, as with --init "
      "NODE");
}

}  // namespace stepscope
