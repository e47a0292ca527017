#include "gui/models/repeated_blocks.h"

#include <algorithm>
#include <limits>

#include "absl/hash/hash.h"

namespace stepscope::gui {
namespace {

constexpr int kMinRepeats = 3;
constexpr size_t kMaxChildrenInBlock = 48;

struct Summary {
  // Does not depend on the names or the order of the nodes.
  size_t ops_hash = 0;
  int first_node = std::numeric_limits<int>::max();
};

// Counts the whole blocks of `length` hashes that are alike, from the first on.
size_t CountBlocks(std::span<const size_t> hashes, size_t length) {
  size_t end = length;
  while (end < hashes.size() && hashes[end] == hashes[end - length]) ++end;
  return end / length;
}

void FindAmong(const ScopeTree& tree, const std::vector<int>& children,
               const std::vector<size_t>& hashes,
               std::vector<ScopeTree::Repeats>& found) {
  for (size_t first = 0; first < children.size();) {
    size_t best_length = 1;
    size_t best_count = 1;
    for (size_t length = 1; length <= kMaxChildrenInBlock; ++length) {
      const size_t count =
          CountBlocks(std::span(hashes).subspan(first), length);
      if (count < kMinRepeats || count * length <= best_count * best_length)
        continue;
      best_length = length;
      best_count = count;
    }
    const auto begin = children.begin() + static_cast<ptrdiff_t>(first);
    first += best_count * best_length;
    // Single nodes of one op, such as a model's inputs, are no blocks.
    if (best_count >= kMinRepeats &&
        (best_length > 1 || tree[*begin].is_scope()))
      found.push_back(
          {{begin, children.begin() + static_cast<ptrdiff_t>(first)},
           static_cast<int>(best_count)});
  }
}

}  // namespace

std::vector<ScopeTree::Repeats> FindRepeatedBlocks(
    const ScopeTree& tree, const std::function<QString(int node)>& op_of) {
  std::vector<Summary> summaries(tree.items().size());
  for (int item = static_cast<int>(summaries.size()) - 1; item > 0; --item) {
    Summary& own = summaries[item];
    if (const int node = tree[item].node; node >= 0)
      own = {absl::HashOf(qHash(op_of(node))), node};
    Summary& sum = summaries[tree[item].parent];
    sum.ops_hash += own.ops_hash;
    sum.first_node = std::min(sum.first_node, own.first_node);
  }
  std::vector<ScopeTree::Repeats> found;
  for (const ScopeTree::Item& scope : tree.items()) {
    if (scope.children.size() < kMinRepeats) continue;
    std::vector<int> children = scope.children;
    std::ranges::sort(children, {},
                      [&](int item) { return summaries[item].first_node; });
    std::vector<size_t> hashes;
    hashes.reserve(children.size());
    for (const int item : children) hashes.push_back(summaries[item].ops_hash);
    FindAmong(tree, children, hashes, found);
  }
  return found;
}

}  // namespace stepscope::gui
