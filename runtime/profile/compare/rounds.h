// Times two things in turns, so that whatever slows the machine slows both.

#ifndef STEPSCOPE_RUNTIME_PROFILE_COMPARE_ROUNDS_H_
#define STEPSCOPE_RUNTIME_PROFILE_COMPARE_ROUNDS_H_

#include <array>
#include <optional>
#include <random>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "proto/stepscope/run.pb.h"
#include "runtime/profile/compare/difference.h"

namespace stepscope {

class Rounds {
 public:
  // Enough for an interval at 99%.
  static constexpr size_t kMinRounds = 10;

  // Runs a few steps, and returns the time that one step takes.
  using Turn = absl::FunctionRef<absl::StatusOr<double>()>;

  // One round. A coin decides who goes first, which is what makes the interval
  // hold under any noise.
  absl::Status Play(Turn first, Turn second);

  // Whether a comparison needs more rounds. It does until its interval is
  // narrow, either absolutely or relative to the change. This never looks at
  // the verdict, because stopping at the first significant verdict would make
  // false verdicts common.
  bool NeedsMore(bool has_time) const;

  // Sets a gate's limit. While the interval includes the limit, only an
  // interval that is absolutely narrow ends the rounds early.
  void set_limit(double limit) { limit_ = limit; }

  size_t size() const { return first_.size(); }
  const std::vector<double>& first() const { return first_; }
  const std::vector<double>& second() const { return second_; }

  Difference difference(double confidence = k99Percent) const {
    return CompareRounds(first_, second_, confidence);
  }

  // The rounds as they are stored in the summaries of the first and the second
  // run.
  std::array<proto::Interleaving, 2> ToInterleavings() const;

 private:
  std::optional<double> limit_;
  std::mt19937 coin_;
  std::vector<double> first_;
  std::vector<double> second_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PROFILE_COMPARE_ROUNDS_H_
