#include "gui/models/scope_tree.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace stepscope::gui {
namespace {

// Deeper scopes are not told apart, which bounds every recursion over the tree.
constexpr int kMaxDepth = 64;

}  // namespace

ScopeTree::ScopeTree(const std::vector<QString>& names)
    : items_(1), leaves_(names.size()) {
  std::vector<int> sorted(names.size());
  std::iota(sorted.begin(), sorted.end(), 0);
  std::ranges::sort(sorted, [&](int a, int b) { return names[a] < names[b]; });
  AddChildren(0, names, sorted, 0);
}

int ScopeTree::Add(int parent, QString path, qsizetype prefix, int node) {
  const int item = static_cast<int>(items_.size());
  items_[parent].children.push_back(item);
  QString label = path.mid(prefix);
  items_.push_back({.path = std::move(path),
                    .label = std::move(label),
                    .node = node,
                    .parent = parent,
                    .depth = items_[parent].depth + 1,
                    .end = item + 1});
  return item;
}

// All of `sorted` share their first `prefix` characters.
void ScopeTree::AddChildren(int parent, const std::vector<QString>& names,
                            std::span<const int> sorted, qsizetype prefix) {
  while (!sorted.empty()) {
    const QString& first = names[sorted.front()];
    const qsizetype slash = first.indexOf('/', prefix + 1);
    size_t count = 1;
    if (slash >= 0 && items_[parent].depth < kMaxDepth) {
      const QStringView scope = QStringView(first).first(slash + 1);
      while (count < sorted.size() && names[sorted[count]].startsWith(scope))
        ++count;
    }
    if (count == 1) {
      leaves_[sorted.front()] = Add(parent, first, prefix, sorted.front());
    } else {
      const qsizetype shared =
          std::ranges::mismatch(first, names[sorted[count - 1]]).in1 -
          first.begin();
      const qsizetype length = first.lastIndexOf('/', shared - 1);
      const int scope = Add(parent, first.first(length), prefix, -1);
      scopes_.insert(items_[scope].path, scope);
      AddChildren(scope, names, sorted.first(count), length + 1);
    }
    sorted = sorted.subspan(count);
  }
  items_[parent].end = static_cast<int>(items_.size());
}

}  // namespace stepscope::gui
