// What the command line and the inspector both say of a search.

#ifndef STEPSCOPE_RUNTIME_PROFILE_TUNING_TUNE_REPORT_H_
#define STEPSCOPE_RUNTIME_PROFILE_TUNING_TUNE_REPORT_H_

#include <string>
#include <string_view>
#include <vector>

#include "proto/stepscope/tuning.pb.h"
#include "runtime/options/options_file.h"
#include "runtime/profile/compare/difference.h"

namespace stepscope {

using TuneTrials = google::protobuf::RepeatedPtrField<proto::TuneTrial>;

// Returns the trials that no other trial beats in both time and memory, least
// memory first.
std::vector<int> ParetoFront(const TuneTrials& trials);

// Returns words such as "best so far".
std::string OutcomeName(proto::TuneTrial::Outcome outcome);

// Lists the trial's changes on one line, with the paths shortened.
std::string ChangesText(const proto::TuneTrial& trial);

// `ms` is as in TuneTrial: "4.56 ms", or for throughput "1.20 k/s".
std::string FormatSpeed(double ms, proto::TuneSettings::Goal goal);

// Says how a TuneTrial.ms differs from the start's, as in "-12%". The change
// comes from interleaved rounds, so it holds even if the machine's speed
// drifts.
std::string AgainstStart(const proto::TuneResult& result, double ms);

// Compares the winner with the start. The result has no times if the start won.
Difference Confirmation(const proto::TuneResult& result);

// A sentence or two on what to use, and what it gains.
std::string Recommendation(const proto::TuneResult& result);

// The recommended config as a file's contents, and as Python. As text, both
// name the engine that it was measured on.
std::string TunedConfig(const proto::TuneResult& result, OptionsFormat format);
std::string TunedPython(const proto::TuneResult& result);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PROFILE_TUNING_TUNE_REPORT_H_
