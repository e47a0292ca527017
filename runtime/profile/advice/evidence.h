// What each kind of advice reads, and where it leaves its findings.

#ifndef STEPSCOPE_RUNTIME_PROFILE_ADVICE_EVIDENCE_H_
#define STEPSCOPE_RUNTIME_PROFILE_ADVICE_EVIDENCE_H_

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "proto/stepscope/run.pb.h"
#include "runtime/profile/advice/advice.h"
#include "runtime/profile/analysis/breakdown.h"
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

  // The same for a stake that is a share of the step as the user runs it.
  void AddShare(Finding finding, double share, const NodeSet& nodes);

  // The median step without tracing, or else with it.
  double real_step_us() const {
    return 1e3 * breakdown.untraced_ms.value_or(breakdown.step_ms);
  }

  // Whether other work took so much of the cores that kernels seem slow.
  bool is_machine_busy() const;

  // Whether the config that a finding changes is read by our runtime.
  bool is_ours() const { return threads.cores > 0; }

  const proto::Run& run;
  const Activity& activity;
  const OpTable table;
  const ThreadSetup threads;
  // The traced step with the median time.
  const StepActivity& step;
  const CallParts parts;
  const Breakdown breakdown;
  // The length of a step's range, as the median over the traced steps.
  const double span_us;
  // Whether the step has GPU kernels.
  const bool uses_gpu;
  std::vector<Finding> findings;
};

// Whether the op is a convolution or a matmul, in any framework's spelling.
bool IsContractionName(std::string_view op);

// Asks `marks` about each node in the plan's order, with the answers so far.
std::vector<bool> Spread(
    const Activity& activity,
    absl::FunctionRef<bool(const ActiveNode&, const std::vector<bool>&)> marks);

// Such as "'conv1' (Conv2D)". A long name is cut short.
std::string Quoted(std::string_view name, std::string_view op = {});

// What the run's step is bound by, and how far it is from that bound.
std::string DescribeBound(const Evidence& evidence);

void AdviseOnInput(Evidence& evidence);
void AdviseOnGaps(Evidence& evidence);
void AdviseOnKernels(Evidence& evidence);
void AdviseOnFusion(Evidence& evidence);
void AdviseOnThreads(Evidence& evidence);
void AdviseOnDevices(Evidence& evidence);
void AdviseOnPlan(Evidence& evidence);
void AdviseOnMemory(Evidence& evidence);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PROFILE_ADVICE_EVIDENCE_H_
