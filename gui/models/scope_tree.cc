#include "gui/models/scope_tree.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "gui/models/text.h"

namespace stepscope::gui {
namespace {

// Deeper scopes are not told apart, which bounds every recursion over the tree.
constexpr int kMaxDepth = 64;

// Keeps the start of a level, and its end, which often has a number.
QString Squeezed(const QString& level, qsizetype length) {
  if (level.size() <= length) return level;
  const qsizetype tail = length / 2;
  return level.first(length - tail - 1) + u'…' + level.last(tail);
}

}  // namespace

ScopeTree::ScopeTree(const std::vector<QString>& names)
    : items_(1), leaves_(names.size()) {
  std::vector<int> sorted(names.size());
  std::iota(sorted.begin(), sorted.end(), 0);
  std::vector<QString> paths = names;
  const auto path_of = [&](int node) -> const QString& { return paths[node]; };
  std::ranges::sort(sorted, {}, path_of);
  // A node that has the name of a scope belongs in that scope.
  std::vector<int> namesakes;
  for (size_t i = 0; i + 1 < sorted.size(); ++i) {
    if (!path_of(sorted[i + 1]).startsWith(path_of(sorted[i]))) continue;
    const QString scope = path_of(sorted[i]) + '/';
    const auto inner = std::ranges::lower_bound(sorted, scope, {}, path_of);
    if (inner != sorted.end() && path_of(*inner).startsWith(scope))
      namesakes.push_back(sorted[i]);
  }
  for (const int node : namesakes)
    paths[node] += "/(" + names[node].section('/', -1) + ')';
  if (!namesakes.empty()) std::ranges::sort(sorted, {}, path_of);
  AddChildren(0, paths, sorted, 0, 0);
  for (const int node : namesakes) items_[leaves_[node]].path = names[node];
}

int ScopeTree::Add(int parent, QString path, QString label, int node) {
  const int item = static_cast<int>(items_.size());
  items_[parent].children.push_back(item);
  if (node >= 0) {
    leaves_[node] = item;
  } else {
    scopes_.insert(path, item);
  }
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
                            std::span<const int> sorted, qsizetype prefix,
                            int depth) {
  while (!sorted.empty()) {
    const QString& first = names[sorted.front()];
    const qsizetype slash = first.indexOf('/', prefix + 1);
    size_t count = 1;
    if (slash >= 0 && depth < kMaxDepth) {
      const QStringView scope = QStringView(first).first(slash + 1);
      while (count < sorted.size() && names[sorted[count]].startsWith(scope))
        ++count;
    }
    if (count == 1) {
      Add(parent, first, ShortName(first.mid(prefix)), sorted.front());
    } else {
      const qsizetype shared =
          std::ranges::mismatch(first, names[sorted[count - 1]]).in1 -
          first.begin();
      const qsizetype length = first.lastIndexOf('/', shared - 1);
      const QString label = ShortScope(first.mid(prefix, length - prefix));
      const int scope = label.isEmpty()
                            ? parent
                            : Add(parent, first.first(length), label, -1);
      AddChildren(scope, names, sorted.first(count), length + 1, depth + 1);
    }
    sorted = sorted.subspan(count);
  }
  items_[parent].end = static_cast<int>(items_.size());
}

QStringList ScopeTree::ShorterPaths(int item) const {
  // A scope with nearly all of its parent's items tells few of them apart.
  constexpr double kNearlyAll = 0.8;
  QStringList levels;
  for (int each = item; each > 0; each = items_[each].parent) {
    const int parent = items_[each].parent;
    // After its first level, a label has only scopes with one child.
    if (each == item || items_[each].end - each <
                            kNearlyAll * (items_[parent].end - parent - 1))
      levels.prepend(items_[each].label.section('/', 0, 0));
  }
  const QString& label = items_[item].label;
  const QString rest = label.mid(levels.last().size());
  QStringList forms = {ShortName(items_[item].path), levels.join('/') + rest};
  const QString ending = rest.isEmpty() ? "" : "/…";
  for (const int length : {64, 16, 11, 8, 5}) {
    for (QString& level : levels) level = Squeezed(level, length);
    forms.append(levels.join('/') + ending);
  }
  return forms;
}

ScopeTree ScopeTree::With(const std::vector<Repeats>& repeats) const {
  std::vector<const Repeats*> repeats_of(items_.size());
  for (const Repeats& each : repeats) {
    for (const int item : each.items) repeats_of[item] = &each;
  }
  ScopeTree tree;
  tree.items_.reserve(items_.size() + repeats.size());
  tree.leaves_.resize(leaves_.size());
  tree.Copy(*this, 0, 0, repeats_of);
  return tree;
}

// Copies what is inside `item` of the other tree into `parent` of this one.
void ScopeTree::Copy(const ScopeTree& from, int item, int parent,
                     const std::vector<const Repeats*>& repeats_of) {
  const auto copy_whole = [&](int child, int into) {
    const Item& source = from[child];
    Copy(from, child, Add(into, source.path, source.label, source.node),
         repeats_of);
  };
  for (const int child : from[item].children) {
    const Repeats* repeats = repeats_of[child];
    if (repeats == nullptr) copy_whole(child, parent);
    if (repeats == nullptr || child != repeats->items.front()) continue;
    const QString to_last = " … " + from[repeats->items.back()].label;
    const int scope = Add(parent, from[child].path + to_last,
                          from[child].label + to_last, -1);
    items_[scope].repeats = repeats->count;
    for (const int member : repeats->items) copy_whole(member, scope);
    items_[scope].end = static_cast<int>(items_.size());
  }
  items_[parent].end = static_cast<int>(items_.size());
}

}  // namespace stepscope::gui
