// Runs made by hand, for the tests that need no daemon.

#ifndef STEPSCOPE_GUI_TESTING_SAMPLE_RUN_H_
#define STEPSCOPE_GUI_TESTING_SAMPLE_RUN_H_

#include <memory>

#include "gui/models/run_analysis.h"

namespace stepscope::gui {

// A name that HTML, DOT and Qt's mnemonics would each misread.
inline constexpr const char* kMarkupName = "<b>r&d</b>\"; a->b";

// A step of 1000 µs, in which the feed "x" and the constant "w" flow into:
//
//   name         op      device  thread  µs
//   conv         Conv2D  CPU:0   0       0 to 600     fused from conv, bias
//   kMarkupName  Relu    CPU:0   1       100 to 300
//   tail         Relu    CPU:0   0       600 to 700   reads conv
//   sum          AddV2   CPU:1   0       900 to 1000  reads tail, kMarkupName
std::shared_ptr<const RunAnalysis> SampleRun();

// Nodes "n0", "n1" ... of 1 µs each on one thread, but for node `costliest`,
// which takes 5 µs. Each reads the `fan_in` nodes before it.
std::shared_ptr<const RunAnalysis> ChainRun(int nodes, int fan_in,
                                            int costliest);

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_TESTING_SAMPLE_RUN_H_
