// Arranges node names in a tree of their name scopes. A scope with only one
// child is merged with that child, so unfolding a scope always shows something
// new. The scopes of TensorFlow 2's calls are left out, and their children take
// their place.

#ifndef STEPSCOPE_GUI_MODELS_SCOPE_TREE_H_
#define STEPSCOPE_GUI_MODELS_SCOPE_TREE_H_

#include <QtCore/QHash>
#include <QtCore/QString>
#include <QtCore/QStringList>
#include <span>
#include <vector>

namespace stepscope::gui {

class ScopeTree {
 public:
  // A scope, or a leaf for one node.
  struct Item {
    bool is_scope() const { return node < 0; }

    // A scope's path, with no slash at its end, or a node's name.
    QString path;
    // The part of the path that follows the parent's path, without calls.
    QString label;
    // An index into the constructor's `names`, or -1 for a scope.
    int node = -1;
    int parent = -1;
    int depth = 0;
    // The item's descendants are the items after it and before this index.
    int end = 0;
    std::vector<int> children;
    // If this is not 0, the item is no name scope. It holds that many blocks
    // that are alike.
    int repeats = 0;
  };

  // Children of one scope that make up blocks that are alike.
  struct Repeats {
    std::vector<int> items;
    int count = 0;
  };

  ScopeTree() : ScopeTree(std::vector<QString>()) {}
  explicit ScopeTree(const std::vector<QString>& names);

  // Parents come before children. The first is the root, whose path is empty.
  const std::vector<Item>& items() const { return items_; }
  const Item& operator[](int item) const { return items_[item]; }
  int LeafOf(int node) const { return leaves_[node]; }
  // -1 if there is no such scope.
  int FindScope(const QString& path) const { return scopes_.value(path, -1); }
  bool Contains(int item, int other) const {
    return other >= item && other < items_[item].end;
  }

  // Returns ever shorter forms of the item's path. They keep the levels that
  // tell it apart from other items.
  QStringList ShorterPaths(int item) const;

  // Returns this tree with a scope around each of the repeats. The items get
  // new indices.
  ScopeTree With(const std::vector<Repeats>& repeats) const;

 private:
  int Add(int parent, QString path, QString label, int node);
  void Copy(const ScopeTree& from, int item, int parent,
            const std::vector<const Repeats*>& repeats_of);
  void AddChildren(int parent, const std::vector<QString>& names,
                   std::span<const int> sorted, qsizetype prefix, int depth);

  std::vector<Item> items_;
  std::vector<int> leaves_;
  QHash<QString, int> scopes_;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_SCOPE_TREE_H_
