#include "gui/views/ops/icicle_chart.h"

#include <algorithm>

#include "gui/views/widgets/theme.h"
#include "runtime/profile/report/units.h"

namespace stepscope::gui {

IcicleChart::IcicleChart(ViewState& state)
    : Chart(state, "Time by name scope") {
  setObjectName("icicle");
  setMinimumHeight(90);
  connect(&state, &ViewState::FilterChanged, this,
          [this] { times_us_.clear(); });
  connect(&state, &ViewState::RunChanged, this, [this] {
    times_us_.clear();
    top_ = 0;
  });
}

void IcicleChart::Measure() const {
  if (!times_us_.empty()) return;
  const std::vector<ScopeTree::Item>& items = run().scopes.items();
  times_us_.resize(items.size());
  for (size_t i = items.size() - 1; i > 0; --i) {
    if (!items[i].is_scope()) {
      const int node = run().nodes_by_cost[items[i].node];
      times_us_[i] = state().Matches(node) ? run().nodes[node].cost.time_us : 0;
    }
    times_us_[items[i].parent] += times_us_[i];
  }
}

std::vector<IcicleChart::Block> IcicleChart::Blocks() const {
  Measure();
  std::vector<Block> blocks;
  if (times_us_[top_] > 0)
    AddBlocks(top_, QRectF(10, 4, width() - 20, fontMetrics().height() + 8),
              blocks);
  return blocks;
}

// What is narrower than a pixel is left as a gap at the right.
void IcicleChart::AddBlocks(int item, QRectF rect,
                            std::vector<Block>& blocks) const {
  if (rect.top() >= height()) return;
  blocks.push_back({item, rect});
  const double scale = rect.width() / times_us_[item];
  std::vector<int> children = run().scopes[item].children;
  std::erase_if(children,
                [&](int child) { return times_us_[child] * scale < 1; });
  std::ranges::stable_sort(children, std::greater<>(),
                           [this](int child) { return times_us_[child]; });
  rect.translate(0, rect.height());
  for (const int child : children) {
    rect.setWidth(times_us_[child] * scale);
    AddBlocks(child, rect, blocks);
    rect.translate(rect.width(), 0);
  }
}

QRectF IcicleChart::RectOf(const QString& path) const {
  for (const Block& block : Blocks()) {
    if (run().scopes[block.item].path == path) return block.rect;
  }
  return {};
}

int IcicleChart::ItemAt(QPoint point) const {
  for (const Block& block : Blocks()) {
    if (block.rect.contains(point)) return block.item;
  }
  return -1;
}

Selection IcicleChart::SelectionOf(int item) const {
  const ScopeTree::Item& found = run().scopes[item];
  return found.is_scope() ? Selection{.scope = found.path}
                          : Selection{.node = found.path};
}

void IcicleChart::Paint(QPainter& painter) const {
  const std::vector<Block> blocks = Blocks();
  if (blocks.empty())
    return PaintEmptyState(painter, rect(), "No node took any time.");
  for (const auto& [index, area] : blocks) {
    const ScopeTree::Item& item = run().scopes[index];
    const QColor color =
        item.is_scope()
            ? Mix(Theme().border, Theme().base, 0.2)
            : CategoryColor(
                  run().nodes[run().nodes_by_cost[item.node]].op_type);
    const QRectF block = area.adjusted(0, 0, area.width() > 3 ? -1 : 0, -1);
    painter.fillRect(block, color);
    if (index > 0 && SelectionOf(index) == state().selection()) {
      painter.setPen(QPen(Theme().text, 2));
      painter.drawRect(block.adjusted(1, 1, -1, -1));
    }
    if (block.width() < 36) continue;
    const QString name = index == 0      ? "All nodes"
                         : index == top_ ? ShortScope(item.path)
                                         : item.label;
    const QString timed = name + "  " + ToQt(FormatMicros(times_us_[index]));
    const QRectF text = block.adjusted(4, 0, -3, 0);
    painter.setPen(TextColorOn(color));
    painter.drawText(text, Qt::AlignVCenter | Qt::TextSingleLine,
                     fontMetrics().horizontalAdvance(timed) <= text.width()
                         ? timed
                         : fontMetrics().elidedText(name, Qt::ElideMiddle,
                                                    qRound(text.width())));
  }
}

QString IcicleChart::TipAt(QPoint point) const {
  const int item = ItemAt(point);
  if (item <= 0)
    return "Double-click a scope to zoom in, and the top row to zoom out";
  return run().scopes[item].path + '\n' +
         ToQt(FormatMicros(times_us_[item]) + ", " +
              FormatShare(times_us_[item] / times_us_[0]));
}

void IcicleChart::Press(QPoint point) {
  state().Select(SelectionOf(std::max(ItemAt(point), 0)));
}

void IcicleChart::mouseDoubleClickEvent(QMouseEvent* event) {
  if (!state().run()) return;
  const int item = ItemAt(event->pos());
  if (item < 0 || item == top_) {
    top_ = std::max(run().scopes[top_].parent, 0);
  } else if (run().scopes[item].is_scope()) {
    top_ = item;
  }
  update();
}

}  // namespace stepscope::gui
