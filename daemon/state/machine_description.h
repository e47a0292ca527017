// The machine, as it is recorded with each run.

#ifndef STEPSCOPE_DAEMON_STATE_MACHINE_DESCRIPTION_H_
#define STEPSCOPE_DAEMON_STATE_MACHINE_DESCRIPTION_H_

#include "proto/stepscope/run.pb.h"

namespace stepscope {

proto::Machine DescribeMachine();

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_STATE_MACHINE_DESCRIPTION_H_
