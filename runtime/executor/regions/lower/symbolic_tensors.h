// Tensors that stand for values of a program. They look like tensors on a GPU,
// but their addresses have no memory behind them. Kernels that only share or
// pass on elements, such as Reshape, Merge and the list ops, therefore run on
// them unchanged, and an address says which value an output is a part of.
//
// A branch or an iteration is built as a program of its own, in a scope. The
// tensors that it takes from other scopes become its parameters.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_LOWER_SYMBOLIC_TENSORS_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_LOWER_SYMBOLIC_TENSORS_H_

#include <cstdint>
#include <deque>
#include <map>
#include <set>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "runtime/devices/gpu/program/builder.h"

namespace stepscope {

// Whether the values of a program may have this dtype. Only the keys and
// counters of random ops are uint64.
bool IsProgramType(DType dtype);

// Whether the tensor is the handle of a tensor array. Lowering changes an array
// in place, so it must be made and used up within the graph that is lowered.
bool IsTensorArray(const Tensor& tensor);

// A run of the elements of one scope's value.
struct Symbol {
  // The scope of the tensors in main memory that iterations have read.
  static constexpr int kKnown = -1;

  bool operator==(const Symbol&) const = default;

  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const Symbol& symbol) {
    return Hash::combine(std::move(hash), symbol.scope, symbol.value,
                         symbol.offset, symbol.shape.dims(), symbol.alias);
  }

  int scope = 0;
  // Once an iteration's scope is closed, this is an index into its outputs.
  ValueId value = kNoValue;
  DType dtype = DType::kInvalid;
  int64_t offset = 0;
  Shape shape;
  // Symbols that differ only in this number get a parameter each.
  int alias = 0;
};

// What was built in one scope.
struct Subprogram {
  int scope = 0;
  GpuProgram program;
  // One for each parameter.
  std::vector<Symbol> captures;
};

// This must outlive the tensors that it makes.
class SymbolicTensors final : public DeviceMemory, public Allocator {
 public:
  SymbolicTensors();

  // The builder of the innermost open scope.
  ProgramBuilder& builder() { return scopes_.back().builder; }
  // Later values of any open scope come from this node.
  void set_node(const void* node);
  const void* node() const { return node_; }

  bool IsSymbolic(const Tensor& tensor) const {
    return tensor.allocator() == this;
  }

  // Makes a tensor for a value of the innermost scope, or for any symbol.
  absl::StatusOr<Tensor> TensorOf(ValueId value);
  absl::StatusOr<Tensor> TensorOf(const Symbol& symbol);
  // Adds a parameter to the outermost program.
  absl::StatusOr<Tensor> AddParameter(DType dtype, const Shape& shape);
  // Gives a value to a tensor that a kernel has allocated here.
  void Define(const Tensor& tensor, ValueId value);

  // The tensor must be symbolic.
  Symbol SymbolOf(const Tensor& tensor) const;
  // Both give a value of the innermost scope. A tensor in main memory becomes a
  // constant, which an iteration takes as a parameter. Iterations then do the
  // same steps even if they read a counter.
  absl::StatusOr<ValueId> ValueOf(const Tensor& tensor);
  ValueId ValueOf(const Symbol& symbol);
  // The symbol's scope must be kKnown.
  const Tensor& KnownOf(const Symbol& symbol) const {
    return known_[symbol.value];
  }

  // ---- What the host can find out ----
  //
  // A symbolic tensor may have a preview: its elements in this step, which
  // follow from some feeds in main memory. Reading a preview fixes those feeds,
  // so only the feeds that really decide shapes or branches are ever fixed.

  // The tensor must come straight from TensorOf or AddParameter.
  void SetPreview(const Tensor& tensor, Tensor elements, std::set<int> feeds);
  // Returns a tensor without a value if there is no preview, and a tensor in
  // main memory as it is. Adds the feeds that it follows from to `feeds`.
  Tensor Preview(const Tensor& tensor, std::set<int>& feeds) const;
  // Returns the elements if their feeds are fixed already, or else the tensor.
  Tensor IfKnown(const Tensor& tensor) const;
  // Returns the elements, and fixes their feeds.
  absl::StatusOr<Tensor> Read(const Tensor& tensor);
  void Fix(int feed) { fixed_feeds_.insert(feed); }
  const std::set<int>& fixed_feeds() const { return fixed_feeds_; }

  // ---- Scopes ----

  // Returns a number that no other scope has. Symbols of a scope that is never
  // opened are placeholders.
  int NewScopeNumber() { return next_scope_++; }
  void OpenScope();
  // The scope's tensors must not be used afterwards.
  Subprogram CloseScope(absl::Span<const ValueId> outputs);
  void OpenIteration();
  // The outputs are the scope's values that some tensor still stands for.
  Subprogram CloseIteration();
  // Returns the symbols of the living tensors that were made in scopes from
  // `first_scope` on, for the caller to redirect.
  std::vector<Symbol*> SymbolsFrom(int first_scope);
  int scope() const { return scopes_.back().number; }

  // ---- For kernels ----

  std::string_view name() const override { return "symbolic"; }
  absl::StatusOr<void*> Allocate(size_t bytes) override;
  void Free(void* block, size_t bytes) override;
  int64_t bytes_in_use() const override { return 0; }
  int64_t bytes_limit() const override { return kMaxBlockBytes; }
  // Only copies to main memory, as Read does.
  absl::Status Copy(const Tensor& source, Tensor& target,
                    const DeviceObserver* observer) override;

 private:
  static constexpr int64_t kMaxBlockBytes = int64_t{1} << 40;

  struct Block {
    Symbol symbol;
    Tensor preview;
    std::set<int> feeds;
  };

  struct Scope {
    int number = 0;
    bool is_iteration = false;
    ProgramBuilder builder;
    std::vector<Symbol> captures;
    absl::flat_hash_map<Symbol, ValueId> parameters;
  };

  // Returns the tensor's block, and where in it the tensor starts.
  std::pair<const Block*, int64_t> Find(const Tensor& tensor) const;
  Block& BlockOf(const Tensor& tensor);

  // Addresses only grow, so the blocks are in the order of their making.
  std::map<uintptr_t, Block> blocks_;
  uintptr_t next_address_ = kAlignment;
  std::deque<Scope> scopes_;
  // For each scope's number, the next address at the time when it was opened.
  absl::flat_hash_map<int, uintptr_t> first_addresses_;
  int next_scope_ = 0;
  // Each tensor is listed once, and the map gives its place by its address.
  std::vector<Tensor> known_;
  absl::flat_hash_map<std::tuple<uintptr_t, DType, Dims>, ValueId>
      known_places_;
  const void* node_ = nullptr;
  std::set<int> fixed_feeds_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_LOWER_SYMBOLIC_TENSORS_H_
