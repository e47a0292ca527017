#include "runtime/executor/regions/lower/symbolic_tensors.h"

#include <algorithm>
#include <cstring>
#include <iterator>
#include <limits>
#include <utility>

#include "runtime/core/status_macros.h"
#include "runtime/executor/regions/lower/program_edits.h"
#include "runtime/kernels/list/tensor_array.h"
#include "runtime/ops/portable/gpu_types.h"

namespace stepscope {
namespace {

uintptr_t AddressOf(const Tensor& tensor) {
  return reinterpret_cast<uintptr_t>(tensor.bytes());
}

Symbol Whole(int scope, const ProgramBuilder& builder, ValueId value) {
  return {.scope = scope,
          .value = value,
          .dtype = builder.dtype(value),
          .shape = builder.shape(value)};
}

}  // namespace

bool IsProgramType(DType dtype) {
  return kGpuTypes.Contains(dtype) || dtype == DType::kFloat64 ||
         dtype == DType::kUint64;
}

bool IsTensorArray(const Tensor& tensor) {
  return dynamic_cast<const TensorArray*>(tensor.object()) != nullptr;
}

SymbolicTensors::SymbolicTensors() : Allocator(this) { OpenScope(); }

void SymbolicTensors::set_node(const void* node) {
  node_ = node;
  builder().set_node(node);
}

absl::StatusOr<Tensor> SymbolicTensors::TensorOf(ValueId value) {
  return TensorOf(Whole(scope(), builder(), value));
}

absl::StatusOr<Tensor> SymbolicTensors::TensorOf(const Symbol& symbol) {
  ASSIGN_OR_RETURN(Tensor tensor,
                   Tensor::Create(symbol.dtype, symbol.shape, *this));
  BlockOf(tensor).symbol = symbol;
  return tensor;
}

absl::StatusOr<Tensor> SymbolicTensors::AddParameter(DType dtype,
                                                     const Shape& shape) {
  Scope& outermost = scopes_.front();
  outermost.builder.set_node(node_);
  return TensorOf(Whole(outermost.number, outermost.builder,
                        outermost.builder.Parameter(dtype, shape)));
}

void SymbolicTensors::Define(const Tensor& tensor, ValueId value) {
  BlockOf(tensor).symbol = Whole(scope(), builder(), value);
}

Symbol SymbolicTensors::SymbolOf(const Tensor& tensor) const {
  const auto [block, first] = Find(tensor);
  Symbol symbol = block->symbol;
  symbol.offset += first;
  symbol.shape = tensor.shape();
  return symbol;
}

absl::StatusOr<ValueId> SymbolicTensors::ValueOf(const Tensor& tensor) {
  if (tensor.num_elements() == 0)
    return Unimplemented("an empty tensor meets one that has elements");
  if (!IsProgramType(tensor.dtype()))
    return Unimplemented("a GPU cannot compute with ", tensor.dtype());
  if (IsSymbolic(tensor)) return ValueOf(SymbolOf(tensor));
  if (!scopes_.back().is_iteration) return builder().Constant(tensor);
  const absl::Span<const int64_t> dims = tensor.shape().dims();
  const auto [place, is_new] = known_places_.try_emplace(
      {AddressOf(tensor), tensor.dtype(), Dims(dims.begin(), dims.end())},
      static_cast<ValueId>(known_.size()));
  if (is_new) known_.push_back(tensor);
  return ValueOf({.scope = Symbol::kKnown,
                  .value = place->second,
                  .dtype = tensor.dtype(),
                  .shape = tensor.shape()});
}

ValueId SymbolicTensors::ValueOf(const Symbol& symbol) {
  Scope& open = scopes_.back();
  if (symbol.scope == Symbol::kKnown && !open.is_iteration)
    return open.builder.Constant(KnownOf(symbol));
  if (symbol.scope == open.number)
    return open.builder.View(symbol.value, symbol.shape,
                             RowMajorStrides(symbol.shape), symbol.offset);
  const auto [entry, is_new] = open.parameters.try_emplace(symbol);
  if (is_new) {
    entry->second = open.builder.Parameter(symbol.dtype, symbol.shape);
    open.captures.push_back(symbol);
  }
  return entry->second;
}

void SymbolicTensors::SetPreview(const Tensor& tensor, Tensor elements,
                                 std::set<int> feeds) {
  Block& block = BlockOf(tensor);
  block.preview = std::move(elements);
  block.feeds = std::move(feeds);
}

Tensor SymbolicTensors::Preview(const Tensor& tensor,
                                std::set<int>& feeds) const {
  if (!IsSymbolic(tensor)) return tensor;
  const auto [block, first] = Find(tensor);
  if (!block->preview.has_value()) return {};
  feeds.insert(block->feeds.begin(), block->feeds.end());
  return block->preview.View(first, tensor.shape());
}

Tensor SymbolicTensors::IfKnown(const Tensor& tensor) const {
  if (fixed_feeds_.empty()) return tensor;
  std::set<int> feeds;
  const Tensor elements = Preview(tensor, feeds);
  return elements.has_value() && std::ranges::includes(fixed_feeds_, feeds)
             ? elements
             : tensor;
}

absl::StatusOr<Tensor> SymbolicTensors::Read(const Tensor& tensor) {
  Tensor elements = Preview(tensor, fixed_feeds_);
  if (elements.has_value()) return elements;
  return Unimplemented("the host needs a ", tensor.Describe(),
                       " tensor that the GPU computes");
}

void SymbolicTensors::OpenScope() {
  scopes_.emplace_back().number = NewScopeNumber();
  first_addresses_[scope()] = next_address_;
  set_node(node_);
}

Subprogram SymbolicTensors::CloseScope(absl::Span<const ValueId> outputs) {
  Scope closed = std::move(scopes_.back());
  scopes_.pop_back();
  set_node(node_);
  std::vector<ProgramOutput> listed;
  for (const ValueId output : outputs) listed.push_back({output});
  Subprogram result = {closed.number,
                       std::move(closed.builder).Finish(std::move(listed))};
  for (const int index :
       DropUnreadParameters(result.program, [](int /*index*/) { return true; }))
    result.captures.push_back(closed.captures[index]);
  return result;
}

void SymbolicTensors::OpenIteration() {
  OpenScope();
  scopes_.back().is_iteration = true;
}

Subprogram SymbolicTensors::CloseIteration() {
  std::vector<ValueId> outputs;
  absl::flat_hash_map<ValueId, ValueId> indices;
  for (Symbol* symbol : SymbolsFrom(scope())) {
    // An inner loop that failed leaves tensors of its own scopes behind.
    if (symbol->scope != scope()) continue;
    const auto [entry, is_new] = indices.try_emplace(
        symbol->value, static_cast<ValueId>(outputs.size()));
    if (is_new) outputs.push_back(symbol->value);
    symbol->value = entry->second;
  }
  return CloseScope(outputs);
}

std::vector<Symbol*> SymbolicTensors::SymbolsFrom(int first_scope) {
  std::vector<Symbol*> symbols;
  for (auto block = blocks_.lower_bound(first_addresses_.at(first_scope));
       block != blocks_.end(); ++block) {
    if (block->second.symbol.scope >= first_scope)
      symbols.push_back(&block->second.symbol);
  }
  return symbols;
}

absl::StatusOr<void*> SymbolicTensors::Allocate(size_t bytes) {
  if (bytes > kMaxBlockBytes ||
      next_address_ > std::numeric_limits<uintptr_t>::max() / 4)
    return absl::ResourceExhaustedError("no GPU has that much memory");
  const uintptr_t address = next_address_;
  next_address_ += (bytes / kAlignment + 1) * kAlignment;
  blocks_.try_emplace(blocks_.end(), address);
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<void*>(address);
}

void SymbolicTensors::Free(void* block, size_t /*bytes*/) {
  blocks_.erase(reinterpret_cast<uintptr_t>(block));
}

absl::Status SymbolicTensors::Copy(const Tensor& source, Tensor& target,
                                   const DeviceObserver* /*observer*/) {
  if (target.device() != nullptr)
    return Unimplemented("it copies a whole tensor to a GPU");
  ASSIGN_OR_RETURN(const Tensor elements, Read(source));
  std::memcpy(target.mutable_bytes(), elements.bytes(), elements.num_bytes());
  return absl::OkStatus();
}

std::pair<const SymbolicTensors::Block*, int64_t> SymbolicTensors::Find(
    const Tensor& tensor) const {
  const auto& [address, block] =
      *std::prev(blocks_.upper_bound(AddressOf(tensor)));
  return {&block, (AddressOf(tensor) - address) / DTypeSize(tensor.dtype())};
}

SymbolicTensors::Block& SymbolicTensors::BlockOf(const Tensor& tensor) {
  return blocks_.at(AddressOf(tensor));
}

}  // namespace stepscope
