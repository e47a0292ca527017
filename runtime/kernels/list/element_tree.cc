#include "runtime/kernels/list/element_tree.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "runtime/kernels/list/charged_vector.h"
#include "runtime/kernels/list/elements.h"
#include "runtime/kernels/list/recycled.h"

namespace stepscope {
namespace {

constexpr int kDigitBits = 4;
constexpr int64_t kMaxChildren = 1 << kDigitBits;

using Children = ChargedVector<Tensor>;

// A link to a node is a tensor too, which tells whether the node is shared.
struct Node final : Object {
  explicit Node(Allocator& allocator) : children(allocator) {}
  std::string_view kind() const override { return "a part of a list"; }

  Children children;
};

int64_t Digit(int64_t index, int shift) {
  return (index >> shift) % kMaxChildren;
}

Children& ChildrenOf(const Tensor& link) {
  return static_cast<Node*>(link.object())->children;
}

int64_t NumChildren(const Tensor& link) {
  return link.has_value() ? ChildrenOf(link).size() : 0;
}

const Tensor& Child(const Tensor& link, int64_t digit) {
  static const Tensor kUnset;
  return digit < NumChildren(link) ? ChildrenOf(link)[digit] : kUnset;
}

// Points the link at a node that nothing else holds, with at least `count`
// children.
absl::StatusOr<Children*> Own(Tensor& link, int64_t count,
                              Allocator& allocator) {
  if (!link.has_value() || !link.IsSoleOwner()) {
    const auto node = MakeRecycled<Node>(allocator);
    const int64_t old_count = NumChildren(link);
    RETURN_IF_ERROR(node->children.GrowTo(std::max(count, old_count)));
    for (int64_t i = 0; i < old_count; ++i) node->children[i] = Child(link, i);
    ASSIGN_OR_RETURN(link, Tensor::OfObject(DType::kVariant, node));
  }
  RETURN_IF_ERROR(ChildrenOf(link).GrowTo(count));
  return &ChildrenOf(link);
}

using JoinElements =
    absl::FunctionRef<absl::StatusOr<Tensor>(const Tensor&, const Tensor&)>;

// Joins the elements that both sides have, and shares all the rest.
absl::StatusOr<Tensor> Join(const Tensor& a, const Tensor& b, int shift,
                            JoinElements join, Allocator& allocator) {
  if (!a.has_value()) return b;
  if (!b.has_value()) return a;
  if (shift < 0) return join(a, b);
  Tensor link;
  ASSIGN_OR_RETURN(
      Children * children,
      Own(link, std::max(NumChildren(a), NumChildren(b)), allocator));
  for (int64_t i = 0; i < children->size(); ++i) {
    ASSIGN_OR_RETURN((*children)[i], Join(Child(a, i), Child(b, i),
                                          shift - kDigitBits, join, allocator));
  }
  return link;
}

}  // namespace

const Tensor& ElementTree::operator[](int64_t index) const {
  const Tensor* link = &root_;
  for (int shift = root_shift_; shift >= 0; shift -= kDigitBits)
    link = &Child(*link, Digit(index, shift));
  return *link;
}

absl::Status ElementTree::Set(int64_t index, Tensor value) {
  Tensor* link = &root_;
  for (int shift = root_shift_; shift >= 0; shift -= kDigitBits) {
    const int64_t digit = Digit(index, shift);
    ASSIGN_OR_RETURN(Children * children, Own(*link, digit + 1, *allocator_));
    link = &(*children)[digit];
  }
  *link = std::move(value);
  return absl::OkStatus();
}

absl::Status ElementTree::Resize(int64_t size) {
  if (size > Children::kMaxSize) {
    return InvalidArgument("there can be at most ", Children::kMaxSize,
                           " elements, not ", size);
  }
  RETURN_IF_ERROR(size < size_
                      ? ForgetFrom(size)
                      : CheckRoomForTensors(size - size_, *allocator_));
  for (; size > kMaxChildren << root_shift_; root_shift_ += kDigitBits) {
    if (!root_.has_value()) continue;
    Tensor above;
    ASSIGN_OR_RETURN(Children * children, Own(above, 1, *allocator_));
    (*children)[0] = std::exchange(root_, std::move(above));
  }
  for (; root_shift_ > 0 && size <= int64_t{1} << root_shift_;
       root_shift_ -= kDigitBits) {
    root_ = Child(root_, 0);
  }
  size_ = size;
  return absl::OkStatus();
}

absl::Status ElementTree::ForgetFrom(int64_t first) {
  Tensor* link = &root_;
  for (int shift = root_shift_; shift >= 0; shift -= kDigitBits) {
    const int64_t digit = Digit(first, shift);
    if (digit >= NumChildren(*link)) return absl::OkStatus();
    ASSIGN_OR_RETURN(Children * children, Own(*link, 0, *allocator_));
    for (int64_t i = digit + 1; i < children->size(); ++i)
      (*children)[i].Reset();
    link = &(*children)[digit];
  }
  link->Reset();
  return absl::OkStatus();
}

absl::StatusOr<ElementTree> ElementTree::Zeros(
    const StepResources& resources) const {
  // Neighbours of one shape share their zeros.
  Tensor zeros;
  const auto zeros_like = [&](const Tensor& element,
                              const Tensor&) -> absl::StatusOr<Tensor> {
    if (HoldsObject(element.dtype()) || element.dtype() != zeros.dtype() ||
        element.shape() != zeros.shape()) {
      ASSIGN_OR_RETURN(zeros, ZerosLikeElement(element, resources));
    }
    return zeros;
  };
  ElementTree result = *this;
  ASSIGN_OR_RETURN(result.root_,
                   Join(root_, root_, root_shift_, zeros_like, *allocator_));
  return result;
}

absl::StatusOr<ElementTree> ElementTree::Plus(
    const ElementTree& other, const StepResources& resources) const {
  const auto add = [&](const Tensor& a, const Tensor& b) {
    return AddElements(a, b, resources);
  };
  ElementTree result = *this;
  ASSIGN_OR_RETURN(result.root_,
                   Join(root_, other.root_, root_shift_, add, *allocator_));
  return result;
}

}  // namespace stepscope
