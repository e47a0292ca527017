#include "runtime/kernels/table/table.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <mutex>

#include "runtime/kernels/string/bucket_hashes.h"
#include "runtime/kernels/string/text_budget.h"

namespace stepscope {
namespace {

constexpr auto kKeyTypes = kIndexTypes + Types<std::string>();

// A slot of the map at its lowest load, and the characters.
double EntryBytes(std::string_view key, std::string_view value) {
  constexpr size_t kSlotBytes = 150;
  return static_cast<double>(kSlotBytes + key.size() + value.size());
}

// Reads the keys or values of any dtype as bytes, so that one index serves them
// all. An item of several strings is each string after its length.
class ItemBytes {
 public:
  ItemBytes(const Tensor& tensor, const Shape& item)
      : tensor_(tensor),
        width_(item.num_elements()),
        size_(DTypeSize(tensor.dtype()) * width_) {
    if (tensor.dtype() != DType::kString || width_ == 1) return;
    joined_.resize(count());
    for (int64_t i = 0;
         const std::string& text : tensor.values<std::string>()) {
      const size_t length = text.size();
      joined_[i++ / width_]
          .append(reinterpret_cast<const char*>(&length), sizeof length)
          .append(text);
    }
  }

  int64_t count() const { return tensor_.num_elements() / width_; }

  std::string_view operator[](int64_t i) const {
    if (tensor_.dtype() == DType::kString)
      return width_ == 1 ? tensor_.data<std::string>()[i] : joined_[i];
    return {tensor_.data<char>() + i * size_, size_};
  }

 private:
  const Tensor& tensor_;
  const int64_t width_;
  const size_t size_;
  std::vector<std::string> joined_;
};

// Calls `visit` with the bytes of each of an item's `width` elements.
template <typename Visit>
void ForEachElement(DType dtype, int64_t width, std::string_view item,
                    const Visit& visit) {
  for (int64_t i = 0; i < width; ++i) {
    size_t size = dtype == DType::kString ? item.size() : DTypeSize(dtype);
    if (dtype == DType::kString && width > 1) {
      std::memcpy(&size, item.data(), sizeof size);
      item.remove_prefix(sizeof size);
    }
    visit(item.substr(0, size));
    item.remove_prefix(size);
  }
}

// Returns the size that the entries would add if every key were new.
double BytesOfEntries(const ItemBytes& keys, const ItemBytes& values) {
  double total = 0;
  for (int64_t i = 0; i < keys.count(); ++i)
    total += EntryBytes(keys[i], values[i]);
  return total;
}

void SetItem(Tensor& tensor, int64_t i, int64_t width, std::string_view bytes) {
  if (tensor.dtype() == DType::kString) {
    std::string* out = tensor.mutable_data<std::string>() + i * width;
    ForEachElement(tensor.dtype(), width, bytes,
                   [&](std::string_view text) { *out++ = text; });
  } else {
    std::memcpy(tensor.mutable_bytes() + i * bytes.size(), bytes.data(),
                bytes.size());
  }
}

// TensorFlow's hash of a dense table's key.
uint64_t DenseHash(DType dtype, int64_t width, std::string_view key) {
  uint64_t hash = 0;
  ForEachElement(dtype, width, key, [&](std::string_view bytes) {
    uint64_t own = 0;
    if (dtype == DType::kString) {
      own = Murmur64(bytes, 0xDECAFCAFFE);
    } else {
      std::memcpy(&own, bytes.data(), bytes.size());
      if (dtype == DType::kInt32) own = static_cast<int32_t>(own);
    }
    hash = width == 1
               ? own
               : hash ^ (own + 0x9e3779b97f4a7800 + (hash << 10) + (hash >> 4));
  });
  return hash;
}

}  // namespace

absl::StatusOr<std::shared_ptr<Object>> Table::Create(Options options) {
  if (!kKeyTypes.Contains(options.key_dtype))
    return UnsupportedDType(options.key_dtype);
  if (!kAllTypes.Contains(options.value_dtype))
    return UnsupportedDType(options.value_dtype);
  const std::vector<Tensor>& reserved = options.reserved_keys;
  for (const Shape& shape :
       {options.value_shape,
        reserved.empty() ? Shape() : reserved[0].shape()}) {
    if (shape.rank() > 1 || shape.num_elements() < 1)
      return InvalidArgument(
          "a key or a value must be a scalar or a vector, not ", shape);
  }
  if (!reserved.empty() &&
      (!std::has_single_bit<uint64_t>(options.buckets) || options.buckets < 4 ||
       !(options.max_load > 0 && options.max_load < 1)))
    return InvalidArgument(
        "the buckets must be a power of 2 from 4 up, and max_load_factor "
        "between 0 and 1");
  if (reserved.size() > 1 && (reserved[0].shape() != reserved[1].shape() ||
                              AreIdentical(reserved[0], reserved[1])))
    return InvalidArgument(
        "the empty and the deleted key must differ, and have one shape");
  return std::shared_ptr<Object>(new Table(std::move(options)));
}

Table::Table(Options options)
    : options_(std::move(options)),
      key_shape_(options_.reserved_keys.empty()
                     ? Shape()
                     : options_.reserved_keys[0].shape()) {
  for (const Tensor& key : options_.reserved_keys)
    reserved_.emplace_back(ItemBytes(key, key_shape_)[0]);
}

absl::StatusOr<Shape> Table::ValuesShapeFor(const Tensor& keys) const {
  const int batch_rank = keys.rank() - key_shape_.rank();
  if (batch_rank < 0 ||
      keys.shape().dims().subspan(batch_rank) != key_shape_.dims())
    return InvalidArgument("the keys' shape ", keys.shape(), " must end in ",
                           key_shape_);
  Shape shape(keys.shape().dims().first(batch_rank));
  shape.Append(options_.value_shape.dims());
  return shape;
}

absl::Status Table::CheckNotReserved(const Tensor& keys) const {
  if (reserved_.empty()) return absl::OkStatus();
  const ItemBytes key_at(keys, key_shape_);
  for (int64_t i = 0; i < key_at.count(); ++i) {
    if (std::ranges::count(reserved_, key_at[i]) > 0)
      return InvalidArgument("key ", i,
                             " is the table's empty_key or deleted_key");
  }
  return absl::OkStatus();
}

std::vector<const Table::Entries::value_type*> Table::Buckets() const {
  size_t count = options_.buckets;
  while (static_cast<double>(entries_.size()) >
         static_cast<double>(count) * options_.max_load)
    count *= 2;
  std::vector<const Entries::value_type*> buckets(count);
  for (const auto& entry : entries_) {
    size_t place =
        DenseHash(key_dtype(), key_shape_.num_elements(), entry.first) % count;
    for (size_t probes = 1; buckets[place] != nullptr; ++probes)
      place = (place + probes) % count;
    buckets[place] = &entry;
  }
  return buckets;
}

absl::Status Table::CheckDTypes(DType key_dtype, DType value_dtype) const {
  if (key_dtype == options_.key_dtype && value_dtype == options_.value_dtype)
    return absl::OkStatus();
  return InvalidArgument("the table maps ", options_.key_dtype, " to ",
                         options_.value_dtype, ", not ", key_dtype, " to ",
                         value_dtype);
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
  // The buckets of a dense table are rows, whatever the shapes of its keys and
  // values.
  if (reserved_.empty()) RETURN_IF_ERROR(CheckPairs(keys, values));
  RETURN_IF_ERROR(CheckDTypes(keys.dtype(), values.dtype()));
  const ItemBytes key_at(
      keys, keys.num_elements() % key_shape_.num_elements() == 0 ? key_shape_
                                                                 : Shape());
  if (keys.num_elements() != key_at.count() * key_shape_.num_elements() ||
      1.0 * values.num_elements() !=
          1.0 * key_at.count() * options_.value_shape.num_elements())
    return InvalidArgument("the keys ", keys.shape(), " and values ",
                           values.shape(), " are not buckets of this table");
  const ItemBytes value_at(values, options_.value_shape);
  if (options_.mode == Mode::kFixed && keys.num_elements() == 0)
    return InvalidArgument("a fixed table needs at least one entry");
  Allocator& allocator = context.resources().allocator;
  MemoryCharge charge;
  RETURN_IF_ERROR(charge.Resize(allocator, BytesOfEntries(key_at, value_at)));
  Entries fresh;
  fresh.reserve(key_at.count());
  for (int64_t i = 0; i < key_at.count(); ++i) {
    if (std::ranges::count(reserved_, key_at[i]) > 0) continue;
    std::string& value =
        fresh.try_emplace(key_at[i], value_at[i]).first->second;
    if (value == value_at[i]) continue;
    if (options_.mode == Mode::kFixed)
      return FailedPrecondition(
          "entry ", i, " and an earlier one give one key different values");
    value = value_at[i];
  }
  double bytes = 0;
  for (const auto& [key, value] : fresh) bytes += EntryBytes(key, value);
  RETURN_IF_ERROR(charge.Resize(allocator, bytes));

  const std::lock_guard lock(mutex_);
  if (options_.mode == Mode::kMutable || !is_filled_) {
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
  RETURN_IF_ERROR(CheckNotReserved(keys));
  const ItemBytes key_at(keys, key_shape_);
  const ItemBytes value_at(values, options_.value_shape);
  const std::lock_guard lock(mutex_);
  Allocator& allocator = context.resources().allocator;
  double bytes =
      static_cast<double>(charge_.bytes()) + BytesOfEntries(key_at, value_at);
  RETURN_IF_ERROR(charge_.Resize(allocator, bytes));
  for (int64_t i = 0; i < key_at.count(); ++i) {
    const auto [entry, is_new] = entries_.try_emplace(key_at[i], value_at[i]);
    if (is_new) continue;
    bytes -= EntryBytes(entry->first, entry->second);
    // Assigning would keep the room of a longer value.
    std::string(value_at[i]).swap(entry->second);
  }
  return charge_.Resize(allocator, bytes);
}

absl::Status Table::Remove(const Tensor& keys, const KernelContext& context) {
  RETURN_IF_ERROR(CheckDTypes(keys.dtype(), options_.value_dtype));
  RETURN_IF_ERROR(CheckMutable());
  RETURN_IF_ERROR(ValuesShapeFor(keys).status());
  RETURN_IF_ERROR(CheckNotReserved(keys));
  const ItemBytes key_at(keys, key_shape_);
  const std::lock_guard lock(mutex_);
  auto bytes = static_cast<double>(charge_.bytes());
  for (int64_t i = 0; i < key_at.count(); ++i) {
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
  TextBudget budget(context);
  const int64_t key_width = key_shape_.num_elements();
  const int64_t value_width = options_.value_shape.num_elements();
  std::vector<const Entries::value_type*> rows;
  if (reserved_.empty()) {
    std::ranges::transform(entries_, std::back_inserter(rows),
                           [](const auto& entry) { return &entry; });
  } else {
    RETURN_IF_ERROR(budget.Spend(
        sizeof(void*) * std::max(1.0 * options_.buckets,
                                 2.0 * entries_.size() / options_.max_load)));
    rows = Buckets();
  }
  const int64_t count = std::ssize(rows);
  ASSIGN_OR_RETURN(
      Tensor keys,
      context.AllocateTemporary(key_dtype(), reserved_.empty()
                                                 ? Shape{count}
                                                 : Shape{count, key_width}));
  ASSIGN_OR_RETURN(
      Tensor values,
      context.AllocateTemporary(
          value_dtype(), reserved_.empty() && options_.value_shape.rank() == 0
                             ? Shape{count}
                             : Shape{count, value_width}));
  if (IsPlainData(value_dtype()))
    std::fill_n(values.mutable_bytes(), values.num_bytes(), std::byte{0});
  for (int64_t i = 0; i < count; ++i) {
    const std::string& key = rows[i] != nullptr ? rows[i]->first : reserved_[0];
    RETURN_IF_ERROR(budget.Spend(
        key.size() + (rows[i] != nullptr ? rows[i]->second.size() : 0)));
    SetItem(keys, i, key_width, key);
    if (rows[i] != nullptr) SetItem(values, i, value_width, rows[i]->second);
  }
  return std::pair(keys, values);
}

absl::StatusOr<Tensor> Table::Find(const Tensor& keys, const Tensor& fallback,
                                   const KernelContext& context) const {
  RETURN_IF_ERROR(CheckDTypes(keys.dtype(), fallback.dtype()));
  ASSIGN_OR_RETURN(const Shape shape, ValuesShapeFor(keys));
  RETURN_IF_ERROR(CheckNotReserved(keys));
  if (fallback.shape() != options_.value_shape && fallback.shape() != shape)
    return InvalidArgument("the default must have the shape ",
                           options_.value_shape, " or ", shape, ", not ",
                           fallback.shape());
  const int64_t width = options_.value_shape.num_elements();
  const std::shared_lock lock(mutex_);
  RETURN_IF_ERROR(CheckReadable());
  const ItemBytes key_at(keys, key_shape_);
  const ItemBytes fallback_at(fallback, options_.value_shape);
  // TensorFlow's fixed tables use only the first default.
  const bool has_own_default =
      options_.mode == Mode::kMutable && fallback.shape() == shape;
  const auto look_up = [&](int64_t i) -> std::string_view {
    const auto found = entries_.find(key_at[i]);
    return found != entries_.end() ? found->second
                                   : fallback_at[has_own_default ? i : 0];
  };

  ASSIGN_OR_RETURN(Tensor values,
                   context.AllocateTemporary(options_.value_dtype, shape));
  if (options_.value_dtype == DType::kString) {
    TextBudget budget(context);
    for (int64_t i = 0; i < key_at.count(); ++i) {
      const std::string_view text = look_up(i);
      RETURN_IF_ERROR(budget.Spend(text.size()));
      SetItem(values, i, width, text);
    }
    return values;
  }
  context.pool().ParallelFor(key_at.count(), /*cycles_each=*/60,
                             [&](int64_t begin, int64_t end) {
                               for (int64_t i = begin; i < end; ++i)
                                 SetItem(values, i, width, look_up(i));
                             });
  return values;
}

absl::Status Table::CheckPairs(const Tensor& keys, const Tensor& values) const {
  RETURN_IF_ERROR(CheckDTypes(keys.dtype(), values.dtype()));
  ASSIGN_OR_RETURN(const Shape shape, ValuesShapeFor(keys));
  if (shape != values.shape())
    return InvalidArgument("the keys have the shape ", keys.shape(),
                           ", but the values ", values.shape());
  return absl::OkStatus();
}

absl::Status Table::CheckMutable() const {
  if (options_.mode == Mode::kMutable) return absl::OkStatus();
  return Unimplemented("only a mutable table can be changed");
}

absl::Status Table::CheckReadable() const {
  if (is_filled_ || options_.mode == Mode::kMutable) return absl::OkStatus();
  return FailedPrecondition(
      "the table is not initialised; run its initialiser first, as with --init "
      "NODE");
}

}  // namespace stepscope
