// Finds the blocks that a model repeats, such as the layers of an encoder. A
// block is a few neighbouring children of one scope, and blocks are alike if
// their children have the same ops.

#ifndef STEPSCOPE_GUI_MODELS_REPEATED_BLOCKS_H_
#define STEPSCOPE_GUI_MODELS_REPEATED_BLOCKS_H_

#include <functional>
#include <vector>

#include "gui/models/scope_tree.h"

namespace stepscope::gui {

// `op_of` gives a node's op. The nodes' indices must be roughly in the order of
// the data flow.
std::vector<ScopeTree::Repeats> FindRepeatedBlocks(
    const ScopeTree& tree, const std::function<QString(int node)>& op_of);

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_REPEATED_BLOCKS_H_
