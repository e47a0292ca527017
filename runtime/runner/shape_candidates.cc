#include "runtime/runner/shape_candidates.h"

#include <algorithm>
#include <array>
#include <set>

#include "runtime/passes/ir/op_names.h"

namespace stepscope {
namespace {

// The search for weights ends after this many edges, or this many finds.
constexpr int kMaxEdgesSearched = 512;
constexpr size_t kMaxChannelHints = 4;

// For one open dimension (a sequence), for two (an image), and for more.
constexpr int kNumSizes = 8;
constexpr std::array<std::array<int64_t, kNumSizes>, 3> kUsualSizes = {{
    {128, 32, 256, 512, 1024, 4096, 16000, 8},
    {224, 256, 299, 128, 64, 32, 28, 512},
    {32, 16, 64, 128, 8, 4, 2, 1},
}};

// A scalar is first because it works only where shape does not matter, as for
// a dropout rate. Then come features, images, sequences and volumes.
constexpr std::array<int, 6> kRanks = {0, 2, 4, 3, 5, 1};

struct Layout {
  bool has_batch;
  bool channels_first;
};
constexpr std::array<Layout, 3> kLayouts = {
    {{true, false}, {false, false}, {true, true}}};

void AppendOnce(int64_t size, std::vector<int64_t>& sizes) {
  if (size > 0 && std::ranges::find(sizes, size) == sizes.end())
    sizes.push_back(size);
}

// The elements of one example, by a Reshape's constant target; 0 if unknown.
int64_t ReshapedSize(const TypedGraph& typed, NodeId reshape) {
  const Shape shape = typed.TypeOf({reshape, 0}).shape;
  return shape.rank() < 2 ? 0 : shape.Product(1, shape.rank());
}

void AppendHintsOf(const TypedGraph& typed, NodeId id,
                   std::vector<int64_t>& hints) {
  const Node& node = typed.graph()[id];
  if (node.op == op_names::kReshape) AppendOnce(ReshapedSize(typed, id), hints);
  for (const Endpoint operand : node.inputs) {
    const auto [dtype, shape] = typed.TypeOf(operand);
    // Integer operands are axes and paddings, whose shapes say nothing.
    if (kIndexTypes.Contains(dtype) || shape.rank() == 0) continue;
    // Filters and matrices end in [inputs, outputs], unless transposed.
    if (shape.rank() >= 2 && shape.IsFullyKnown())
      AppendOnce(shape[shape.rank() - 2], hints);
    AppendOnce(shape.back(), hints);
  }
}

// Breadth first, so the nearest weights come first.
std::vector<int64_t> ChannelHints(const TypedGraph& typed, NodeId input) {
  std::vector<int64_t> hints;
  std::vector<NodeId> queue = {input};
  int edges = 0;
  for (size_t next = 0; next < queue.size(); ++next) {
    for (const NodeId reader : typed.Readers(queue[next])) {
      if (++edges > kMaxEdgesSearched) break;
      if (std::ranges::find(queue, reader) != queue.end()) continue;
      queue.push_back(reader);
      if (hints.size() < kMaxChannelHints) AppendHintsOf(typed, reader, hints);
    }
  }
  hints.resize(std::min(hints.size(), kMaxChannelHints));
  return hints;
}

// `channels` may be kUnknownDim, which makes that a dimension like the others.
Shape Complete(Shape shape, Layout layout, int64_t batch, int64_t channels,
               int size_index) {
  const auto fill = [&](int axis, int64_t size) {
    if (axis >= 0 && axis < shape.rank() && shape[axis] == kUnknownDim)
      shape[axis] = size;
  };
  if (layout.has_batch) fill(0, batch);
  fill(layout.channels_first ? 1 : shape.rank() - 1, channels);
  const int64_t open = std::ranges::count(shape.dims(), kUnknownDim);
  const int64_t size =
      kUsualSizes[std::clamp<int64_t>(open, 1, 3) - 1][size_index];
  for (int axis = 0; axis < shape.rank(); ++axis) fill(axis, size);
  return shape;
}

}  // namespace

std::vector<Shape> CandidateShapes(const TypedGraph& typed, Endpoint input,
                                   const Shape& known, int64_t batch) {
  std::vector<int64_t> channel_counts = ChannelHints(typed, input.node);
  // Indices have no channels: the weights after them are a table to look up in.
  const bool is_indices = kIndexTypes.Contains(typed.TypeOf(input).dtype);
  const bool has_no_channels = is_indices || channel_counts.empty();
  for (const int64_t usual : {3, 1}) AppendOnce(usual, channel_counts);
  channel_counts.insert(
      has_no_channels ? channel_counts.begin() : channel_counts.end(),
      kUnknownDim);

  std::vector<Shape> outlines = {known};
  if (!known.has_rank()) {
    outlines.clear();
    for (const int rank : kRanks) outlines.push_back(Shape::UnknownDims(rank));
  }

  std::vector<Shape> candidates;
  std::set<std::string> seen;
  const auto add = [&](const Shape& shape) {
    if (seen.insert(shape.ToString()).second) candidates.push_back(shape);
  };
  for (int size_index = 0; size_index < kNumSizes; ++size_index) {
    for (const int64_t channels : channel_counts) {
      for (const Shape& outline : outlines) {
        for (const Layout layout : kLayouts) {
          const Shape shape =
              Complete(outline, layout, batch, channels, size_index);
          const int64_t elements = shape.num_elements();
          if (elements >= 0 && elements <= kMaxGuessedElements) add(shape);
        }
      }
    }
  }
  if (known.has_rank()) {
    Shape smallest = known;
    for (int axis = 0; axis < known.rank(); ++axis) {
      if (known[axis] == kUnknownDim) smallest[axis] = 1;
    }
    add(smallest);
  }
  return candidates;
}

}  // namespace stepscope
