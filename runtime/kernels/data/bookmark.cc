#include "runtime/kernels/data/bookmark.h"

#include <algorithm>
#include <utility>

#include "runtime/formats/saved_variant.h"
#include "runtime/kernels/data/cursor.h"
#include "runtime/kernels/list/variant.h"

namespace stepscope {
namespace {

// The first of the saved numbers. It changes whenever a cursor's state does.
constexpr int64_t kFormat = 1;

}  // namespace

Bookmark::Bookmark(Mode mode, const ElementRequest& request,
                   const Tensor& saved)
    : mode_(mode), request_(request) {
  for (int64_t i = 0; i < saved.num_elements() && ok(); ++i) {
    const Tensor element = saved.View(i, {});
    const auto part = ObjectOf<SavedVariant>(element);
    Fail(part.status());
    if (ok()) tensors_.push_back((*part)->tensor);
  }
  if (is_restoring()) {
    Require(!tensors_.empty() && tensors_.back().dtype() == DType::kInt64);
    if (!ok()) return;
    const auto numbers = tensors_.back().values<int64_t>();
    numbers_.assign(numbers.begin(), numbers.end());
    tensors_.pop_back();
  }
  int64_t format = kFormat;
  Keep(format);
  Require(format == kFormat);
}

void Bookmark::Require(bool holds) {
  if (!holds)
    Fail(InvalidArgument(
        "the saved position does not fit the iterator's dataset; restore it "
        "into an iterator over the dataset that it was saved from"));
}

absl::StatusOr<Tensor> Bookmark::Take() {
  RETURN_IF_ERROR(status_);
  tensors_.push_back(Tensor::Vector(numbers_));
  ASSIGN_OR_RETURN(Tensor saved,
                   Tensor::Create(DType::kVariant, {std::ssize(tensors_)},
                                  request_.resources.allocator));
  for (size_t i = 0; i < tensors_.size(); ++i) {
    auto part = std::make_shared<SavedVariant>();
    part->tensor = std::move(tensors_[i]);
    saved.mutable_data<ObjectElement>()[i] = std::move(part);
  }
  return saved;
}

absl::Status Bookmark::Finish() {
  Require(next_number_ == numbers_.size() && next_tensor_ == tensors_.size());
  return status_;
}

void Bookmark::EnterStage(std::string_view name, int64_t& elements) {
  std::string saved(name);
  Keep(saved, elements);
  Require(saved == name && elements >= 0);
  stages_.push_back({name, elements, stage_});
  stage_ = static_cast<int>(stages_.size()) - 1;
}

void Bookmark::One(int64_t& value) {
  if (!is_restoring()) return numbers_.push_back(value);
  Require(next_number_ < numbers_.size());
  if (ok()) value = numbers_[next_number_++];
}

void Bookmark::One(bool& value) {
  int64_t number = value ? 1 : 0;
  One(number);
  if (is_restoring()) value = number != 0;
}

void Bookmark::One(Index& index) {
  One(index.value);
  Require(index.value >= 0 && index.value <= index.size);
}

void Bookmark::One(std::string& text) {
  Tensor tensor = Tensor::Scalar(text);
  Plain(tensor);
  Require(tensor.dtype() == DType::kString && tensor.rank() == 0);
  if (ok()) text = *tensor.data<std::string>();
}

void Bookmark::One(Philox& random) {
  // A generator in the middle of a block is one that drew words of the block
  // before its next.
  int64_t words_left = 0;
  for (Philox ahead = random;; ++words_left) {
    ahead.NextWord();
    if (ahead.State() != random.State()) break;
  }
  auto [key, low, high] = std::bit_cast<std::array<int64_t, 3>>(random.State());
  constexpr int64_t kWords = 4;
  Index left = {words_left, kWords - 1};
  Keep(key, low, high, left);
  if (!is_restoring() || !ok()) return;
  random =
      Philox(key, high - (low == 0 ? 1 : 0), static_cast<uint64_t>(low) - 1);
  for (int64_t word = left.value; word < kWords; ++word) random.NextWord();
}

void Bookmark::One(absl::Status& status) {
  Index code = {status.raw_code(),
                static_cast<int>(absl::StatusCode::kUnauthenticated)};
  std::string message(status.message());
  Keep(code);
  if (code.value != 0) Keep(message);
  if (is_restoring())
    status = absl::Status(static_cast<absl::StatusCode>(code.value), message);
}

void Bookmark::One(Tensor& tensor) {
  if (mode_ == Mode::kCount) return;
  if (tensor.dtype() == DType::kResource)
    return Fail(Unimplemented("an element with a resource cannot be saved"));
  if (Flag(tensor.dtype() == DType::kVariant)) {
    Objects(tensor);
  } else if (ok()) {
    Plain(tensor);
  }
}

void Bookmark::One(HeldElement& element) {
  Keep(element.tensors);
  if (!is_restoring() || !ok()) return;
  absl::StatusOr<HeldElement> held = HeldElement::Create(
      std::move(element.tensors), request_.resources.allocator);
  Fail(held.status());
  if (ok()) element = *std::move(held);
}

void Bookmark::Plain(Tensor& tensor) {
  if (!is_restoring()) return tensors_.push_back(tensor);
  Require(next_tensor_ < tensors_.size());
  if (!ok()) return;
  tensor = tensors_[next_tensor_++];
  Fail(tensor.CountText());
}

void Bookmark::Objects(Tensor& tensor) {
  std::vector<int64_t> dims(tensor.shape().dims().begin(),
                            tensor.shape().dims().end());
  Keep(dims);
  Require(dims.size() <= kMaxRank && ++depth_ <= Container::kMaxDepth);
  if (is_restoring() && ok()) {
    auto made = Tensor::Create(DType::kVariant, Shape(dims),
                               request_.resources.allocator);
    Fail(made.status());
    if (ok()) tensor = *std::move(made);
  }
  for (int64_t i = 0; i < tensor.num_elements() && ok(); ++i) {
    ObjectElement& object = tensor.mutable_data<ObjectElement>()[i];
    std::string kind;
    absl::StatusOr<std::vector<Tensor>> parts = std::vector<Tensor>();
    if (!is_restoring()) {
      const auto* container = dynamic_cast<const Container*>(object.get());
      if (container == nullptr)
        return Fail(Unimplemented("an element's variant cannot be saved"));
      kind = container->kind();
      parts = container->Parts();
      if (!parts.ok()) return Fail(parts.status());
    }
    Keep(kind, *parts);
    if (!is_restoring()) continue;
    const auto assemble = ContainerAssembler::Find(kind);
    Require(assemble != nullptr);
    if (!ok()) return;
    const absl::StatusOr<Tensor> made = assemble(*parts, request_.resources);
    Fail(made.status());
    if (ok()) object = *made->data<ObjectElement>();
  }
  --depth_;
}

int64_t Bookmark::Count(size_t size) {
  // Each item takes at least one of the saved numbers or tensors.
  Index count = {static_cast<int64_t>(size),
                 is_restoring()
                     ? static_cast<int64_t>(numbers_.size() - next_number_ +
                                            tensors_.size() - next_tensor_)
                     : INT64_MAX};
  Keep(count);
  return ok() ? count.value : static_cast<int64_t>(size);
}

}  // namespace stepscope
