// The effective settings that are stored with a run. Analysis reads them, so
// that it need not know how a config is resolved.

#ifndef STEPSCOPE_RUNTIME_SESSION_STORED_SETTINGS_H_
#define STEPSCOPE_RUNTIME_SESSION_STORED_SETTINGS_H_

#include "proto/stepscope/run.pb.h"

namespace stepscope {

struct Settings;

proto::EffectiveSettings ToEffectiveSettings(const Settings& settings);

// Gives settings to a run that was stored without them, as version 0.1.0 did.
// It reads only the run's engine, options and machine. A run that was imported,
// or that another engine ran, is left without settings: they are not known.
void AddMissingSettings(proto::Run& run);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_SESSION_STORED_SETTINGS_H_
