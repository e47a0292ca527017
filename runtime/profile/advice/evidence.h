// What each kind of advice reads, and where it leaves its findings.

#ifndef STEPSCOPE_RUNTIME_PROFILE_ADVICE_EVIDENCE_H_
#define STEPSCOPE_RUNTIME_PROFILE_ADVICE_EVIDENCE_H_

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "proto/stepscope/run.pb.h"
#include "runtime/profile/advice/advice.h"
#include "runtime/profile/analysis/op_table.h"
#include "runtime/profile/analysis/thread_setup.h"

namespace stepscope {

inline constexpr size_t kMaxNodesInFinding = 20;

// Some rows of the op table, costliest first.
struct NodeSet {
  // Such as "3 nodes", or "'conv1' (Conv2D)" for one.
  std::string Subject() const;

  std::vector<const NodeRow*> rows;
  double time_us = 0;
};

// The run has at least one traced call.
struct Evidence {
  Evidence(const proto::Run& run, const Activity& activity);

  NodeSet NodesWhere(absl::FunctionRef<bool(const NodeRow&)> belongs) const;

  // Such as "1.20 ms in a traced step of 4.00 ms".
  std::string OfStep(double time_us) const;

  // Keeps the finding if enough of a traced step is at stake.
  void Add(Finding finding, double stake_us, const NodeSet& nodes);

  // Whether the config that a finding changes is read by our runtime.
  bool is_ours() const { return threads.cores > 0; }

  const proto::Run& run;
  const Activity& activity;
  const OpTable table;
  const ThreadSetup threads;
  // The traced step with the median time.
  const StepActivity& step;
  // The time from a step's first call to its last, as the median over the
  // traced steps.
  const double span_us;
  std::vector<Finding> findings;
};

void AdviseOnThreads(Evidence& evidence);
void AdviseOnDevices(Evidence& evidence);
void AdviseOnPlan(Evidence& evidence);
void AdviseOnMemory(Evidence& evidence);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PROFILE_ADVICE_EVIDENCE_H_
