#include "runtime/devices/gpu/codegen/window_taps.h"

#include <algorithm>
#include <utility>

namespace stepscope {
namespace {

// A longer row of the window becomes a loop, and shares no loads.
constexpr int64_t kMaxUnrolledTaps = 7;

// A thread with so few taps is in a small kernel, whose time is that of its
// longest chain of loads. Without a loop they can all overlap.
constexpr int64_t kMaxTapsWithoutLoop = 100;

// Prints a nest of loops, and gives the body their counters.
void ForEachPoint(CodeWriter& code, absl::Span<const int64_t> counts,
                  CodeWriter::Unrolling unrolling, std::vector<Index>& point,
                  absl::FunctionRef<void()> body) {
  if (point.size() == counts.size()) return body();
  code.For(counts[point.size()], unrolling, [&](const Index& counter) {
    point.push_back(counter);
    ForEachPoint(code, counts, unrolling, point, body);
    point.pop_back();
  });
}

}  // namespace

Dims WindowGeometry::WindowSizes() const {
  Dims sizes;
  for (const gpu_op::WindowAxis& axis : window) sizes.push_back(axis.size);
  return sizes;
}

Tap WindowGeometry::FromY(const Index& position,
                          absl::Span<const Index> place) const {
  const std::vector<Index> at = Coordinates(position, y.dims());
  Tap tap = {.source = at.front(), .channel = at.back()};
  for (int i = 0; i < std::ssize(window); ++i) {
    const gpu_op::WindowAxis& axis = window[i];
    const Index coordinate =
        at[i + 1] * axis.stride + place[i] * axis.dilation - axis.pad_before;
    tap.source = tap.source * x[i + 1] + coordinate;
    tap.is_inside = tap.is_inside & Condition::Within(coordinate, x[i + 1]);
    tap.place = tap.place * axis.size + place[i];
  }
  tap.source = tap.source * x.back() + tap.channel / (y.back() / x.back());
  return tap;
}

Tap WindowGeometry::FromX(const Index& position, absl::Span<const Index> place,
                          const Index& copy) const {
  const std::vector<Index> at = Coordinates(position, x.dims());
  Tap tap = {.source = at.front(),
             .channel = at.back() * (y.back() / x.back()) + copy};
  for (int i = 0; i < std::ssize(window); ++i) {
    const gpu_op::WindowAxis& axis = window[i];
    const auto [coordinate, gap] =
        (at[i + 1] + axis.pad_before - place[i] * axis.dilation)
            .Divide(axis.stride);
    tap.source = tap.source * y[i + 1] + coordinate;
    tap.is_inside = tap.is_inside & Condition::Within(coordinate, y[i + 1]) &
                    Condition::Within(gap, 1);
    tap.place = tap.place * axis.size + place[i];
  }
  tap.source = tap.source * y.back() + tap.channel;
  return tap;
}

Elements TapRow::Read(std::string_view type,
                      absl::FunctionRef<Elements(Positions)> read) const {
  Elements elements;
  Elements variables;
  std::vector<Index> sources;
  std::vector<Condition> conditions;
  for (const Tap& tap : taps_) {
    size_t i = 0;
    while (i < sources.size() &&
           (sources[i] != tap.source || conditions[i] != tap.is_inside))
      ++i;
    if (i == sources.size()) {
      sources.push_back(tap.source);
      conditions.push_back(tap.is_inside);
      variables.push_back(code_.Declare(type, "0"));
    }
    elements.push_back(variables[i]);
  }
  code_.IfEach(conditions, [&](absl::Span<const int> places) {
    const Elements inside = read(ItemsAt<Index>(sources, places));
    for (size_t i = 0; i < places.size(); ++i)
      code_.Line(variables[places[i]], " = ", inside[i], ";");
  });
  return elements;
}

void ForEachTapRow(CodeWriter& code, const WindowGeometry& geometry,
                   WindowGeometry::Direction direction, Positions positions,
                   absl::FunctionRef<void(const TapRow&)> visit) {
  const bool is_from_y = direction == WindowGeometry::Direction::kFromY;
  const bool skips_rows =
      !is_from_y && std::ranges::any_of(geometry.window, [](const auto& axis) {
        return axis.stride > 1;
      });
  // The loops are over the window's axes, and then over a channel's copies.
  Dims counts = geometry.WindowSizes();
  const int64_t unrolled =
      counts.back() <= kMaxUnrolledTaps ? counts.back() : 1;
  counts.back() /= unrolled;
  counts.push_back(is_from_y ? 1 : geometry.y.back() / geometry.x.back());

  const int64_t num_taps =
      Shape(counts).num_elements() * unrolled * std::ssize(positions);
  const auto unrolling = num_taps <= kMaxTapsWithoutLoop
                             ? CodeWriter::Unrolling::kAlways
                             : CodeWriter::Unrolling::kAllowed;
  std::vector<Index> point;
  ForEachPoint(code, counts, unrolling, point, [&] {
    std::vector<Index> place(point.begin(), point.end() - 1);
    std::vector<Tap> taps;
    for (int64_t i = 0; i < unrolled; ++i, place.back() = place.back() + 1) {
      for (int owner = 0; owner < std::ssize(positions); ++owner) {
        Tap tap = is_from_y
                      ? geometry.FromY(positions[owner], place)
                      : geometry.FromX(positions[owner], place, point.back());
        tap.owner = owner;
        if (!tap.is_inside.is_never()) taps.push_back(std::move(tap));
      }
    }
    if (taps.empty()) return;
    // A branch skips the rows between strides, but it also keeps the loads of
    // different rows from overlapping.
    Condition shared = skips_rows ? taps[0].is_inside : Condition();
    for (const Tap& tap : taps) shared = shared.SharedWith(tap.is_inside);
    code.If(shared, [&] { visit(TapRow(code, std::move(taps))); });
  });
}

}  // namespace stepscope
