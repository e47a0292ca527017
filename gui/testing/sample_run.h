// Runs made by hand, for the tests and the benchmark.

#ifndef STEPSCOPE_GUI_TESTING_SAMPLE_RUN_H_
#define STEPSCOPE_GUI_TESTING_SAMPLE_RUN_H_

#include <memory>

#include "gui/models/run_analysis.h"

namespace stepscope::gui {

// A name that HTML, DOT and Qt's mnemonics would each misread.
inline constexpr const char* kMarkupName = "<b>r&d<b>\"; a->b";

// A step of 1000 µs, in which the feed "x" and the constant "w" flow into:
//
//   name         op      device  thread  µs           bytes
//   conv         Conv2D  CPU:0   0       0 to 600     4096   fused with bias
//   kMarkupName  Relu    CPU:0   1       100 to 300   1024
//   tail         Relu    CPU:0   0       600 to 700   2048   reads conv
//   sum          AddV2   CPU:1   0       900 to 1000  512    reads the Relus
//
// Of its three traced steps, the second takes twice as long.
std::shared_ptr<const RunAnalysis> SampleRun();

inline constexpr const char* kLongReason =
    "its region was estimated to finish sooner on the GPU than on the CPU, "
    "with "
    "its launches, its copies and its waits all counted, and a measurement of "
    "both placements then confirmed that estimate";

// Three steps on a CPU and a GPU. The kernel takes 200, 400 and then 100 µs.
//
//   name     lane        µs          what
//   train    caller      0 to 600    a Python function around the others
//   decode   caller      0 to 200    an op, which intra-op-1 helps with
//   ...Map   tf_data     0 to 300    an input stage
//   recv     stream:1    200 to 250  a copy of decode's 2048 bytes
//   matmul   caller      450 to 500  a launch, of a node with kLongReason
//   matmul   stream:0    from 600    its kernel
std::shared_ptr<const RunAnalysis> GpuRun();

// Nodes "n0", "n1" ... of 1 µs each, one after another.
struct Chain {
  int nodes = 0;
  // Each node reads this many of the nodes before it.
  int fan_in = 1;
  // The index of the node that takes 5 µs.
  int costliest = 0;
  // If not 0, this many nodes share a scope, and this many of those scopes
  // share an outer scope, as in "b0/l3/n17".
  int per_scope = 0;
  // The nodes are assigned to this many threads in turn.
  int threads = 1;
  // How often the chain runs in the step, as a loop's body does.
  int repeats = 1;
  int steps = 1;
  // The idle time after each call.
  int pause_ns = 0;
};

void MakeChain(const Chain& chain, proto::Run& run);
std::shared_ptr<const RunAnalysis> ChainRun(const Chain& chain);

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_TESTING_SAMPLE_RUN_H_
