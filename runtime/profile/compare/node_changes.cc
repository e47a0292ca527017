#include "runtime/profile/compare/node_changes.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "runtime/profile/report/labels.h"

namespace stepscope {
namespace {

constexpr int kMaxScopeDepth = 12;

template <typename Visit>
void ForEachName(const NodeRow& row, const Visit& visit) {
  visit(row.name);
  for (const std::string& fused : row.fused_nodes) visit(fused);
}

// The rows of both tables, in groups that share a user's node.
class RowGroups {
 public:
  RowGroups(const OpTable& first, const OpTable& second) {
    for (const OpTable* table : {&first, &second}) {
      for (const NodeRow& row : table->nodes) rows_.push_back(&row);
    }
    leaders_.resize(rows_.size());
    std::iota(leaders_.begin(), leaders_.end(), 0);
    absl::flat_hash_map<std::string_view, int> first_with_name;
    for (int i = 0; i < std::ssize(rows_); ++i) {
      ForEachName(*rows_[i], [&](std::string_view name) {
        Join(first_with_name.try_emplace(name, i).first->second, i);
      });
    }
  }

  // The first table's, and then the second's.
  const std::vector<const NodeRow*>& rows() const { return rows_; }

  // The costliest row of the group.
  int LeaderOf(int row) {
    while (leaders_[row] != row) row = leaders_[row] = leaders_[leaders_[row]];
    return row;
  }

 private:
  void Join(int row, int other) {
    row = LeaderOf(row);
    other = LeaderOf(other);
    if (rows_[other]->time_us > rows_[row]->time_us) std::swap(row, other);
    leaders_[other] = row;
  }

  std::vector<const NodeRow*> rows_;
  std::vector<int> leaders_;
};

void Add(const TimeChange& part, TimeChange& total) {
  total.first_us += part.first_us;
  total.second_us += part.second_us;
  total.first_kernels += part.first_kernels;
  total.second_kernels += part.second_kernels;
}

void SortByChange(std::vector<TimeChange>& changes) {
  std::ranges::sort(changes, {}, [](const TimeChange& change) {
    return std::pair(-std::abs(change.change_us()),
                     std::string_view(change.name));
  });
}

std::vector<TimeChange> MatchNodes(const OpTable& first,
                                   const OpTable& second) {
  RowGroups groups(first, second);
  std::vector<TimeChange> changes(groups.rows().size());
  for (int i = 0; i < std::ssize(changes); ++i) {
    const NodeRow& row = *groups.rows()[i];
    TimeChange& change = changes[groups.LeaderOf(i)];
    if (groups.LeaderOf(i) == i) {
      change.name = row.name;
      change.op = row.op;
    }
    const bool is_first = i < std::ssize(first.nodes);
    (is_first ? change.first_us : change.second_us) += row.time_us;
    ++(is_first ? change.first_kernels : change.second_kernels);
  }
  std::erase_if(changes, [](const TimeChange& change) {
    return change.first_kernels + change.second_kernels == 0;
  });
  SortByChange(changes);
  return changes;
}

using Totals = absl::flat_hash_map<std::string_view, TimeChange>;

std::vector<TimeChange> Listed(const Totals& totals) {
  std::vector<TimeChange> changes;
  changes.reserve(totals.size());
  for (const auto& [name, total] : totals)
    changes.emplace_back(total).name = name;
  SortByChange(changes);
  return changes;
}

std::vector<TimeChange> ByOp(const std::vector<TimeChange>& nodes) {
  Totals totals;
  for (const TimeChange& node : nodes) Add(node, totals[node.op]);
  return Listed(totals);
}

// Without the scopes of calls, and those that hold nothing but one inner scope.
std::vector<TimeChange> ByScope(const std::vector<TimeChange>& nodes) {
  Totals totals;
  for (const TimeChange& node : nodes) {
    const std::string_view name = node.name;
    size_t slash = name.find('/');
    for (int depth = 0;
         depth < kMaxScopeDepth && slash != std::string_view::npos;
         ++depth, slash = name.find('/', slash + 1))
      Add(node, totals[name.substr(0, slash)]);
  }
  const auto kernels = [](const TimeChange& total) {
    return total.first_kernels + total.second_kernels;
  };
  std::vector<std::string_view> wrappers;
  for (const auto& [scope, total] : totals) {
    const auto outer = totals.find(scope.substr(0, scope.rfind('/')));
    if (IsCallScope(scope.substr(scope.rfind('/') + 1)))
      wrappers.push_back(scope);
    if (outer->first != scope && kernels(outer->second) == kernels(total))
      wrappers.push_back(outer->first);
  }
  for (const std::string_view scope : wrappers) totals.erase(scope);
  return Listed(totals);
}

// Engines name their one task differently, and that is no move.
std::map<std::string_view, std::string> DeviceLabels(const OpTable& table) {
  std::map<std::string_view, std::string> labels;
  for (const NodeRow& row : table.nodes) labels[row.device];
  const auto task_of = [](std::string_view device) {
    return device.substr(0, std::min(device.rfind('/'), device.size()));
  };
  const bool has_one_task = std::ranges::all_of(labels, [&](const auto& entry) {
    return task_of(entry.first) == task_of(labels.begin()->first);
  });
  for (auto& [device, label] : labels) {
    const std::string_view own = device.substr(task_of(device).size());
    label = DeviceLabel(has_one_task && !own.empty() ? own : device);
  }
  return labels;
}

std::vector<MovedNode> FindMoves(const OpTable& first, const OpTable& second) {
  // A node on several devices is where it took longest, which is its first row.
  absl::flat_hash_map<std::string_view, std::string_view> devices;
  for (const NodeRow& row : first.nodes) {
    ForEachName(row, [&](std::string_view name) {
      devices.try_emplace(name, row.device);
    });
  }
  const auto before = DeviceLabels(first);
  const auto after = DeviceLabels(second);
  std::vector<MovedNode> moved;
  for (const NodeRow& row : second.nodes) {
    const auto known = devices.extract(row.name);
    if (!known.empty() && before.at(known.mapped()) != after.at(row.device))
      moved.push_back(
          {row.name, row.op, before.at(known.mapped()), after.at(row.device)});
  }
  std::ranges::sort(moved, {}, &MovedNode::name);
  return moved;
}

}  // namespace

std::string TimeChange::KernelsText() const {
  return first_kernels == second_kernels
             ? absl::StrCat(first_kernels)
             : absl::StrCat(first_kernels, " to ", second_kernels);
}

NodeChanges CompareNodes(const OpTable& first, const OpTable& second) {
  NodeChanges changes{.nodes = MatchNodes(first, second),
                      .moved = FindMoves(first, second)};
  changes.ops = ByOp(changes.nodes);
  changes.scopes = ByScope(changes.nodes);
  return changes;
}

}  // namespace stepscope
