// The daemon's log, as an operator reads it on standard error.

#ifndef STEPSCOPE_DAEMON_PROCESS_OPERATOR_LOG_H_
#define STEPSCOPE_DAEMON_PROCESS_OPERATOR_LOG_H_

namespace stepscope {

// From here on, each LOG is one line with the local time. Libraries' notes
// below a warning are left out: gRPC writes one for every client that hangs up.
void StartOperatorLog();

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_PROCESS_OPERATOR_LOG_H_
