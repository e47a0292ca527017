// The tables of the history's file, and the migration from format 1 to format
// 2. docs/daemon.md describes both formats.
//
// The migration is a series of small transactions, so it may stop anywhere. The
// first lists every run in the table `format1_runs` and marks the file as
// format 2. Each later transaction rewrites one run and takes it off that list.
// Until then the run is converted whenever it is read, so a history opens whole
// even if the disk has no room for any of this.

#ifndef STEPSCOPE_DAEMON_HISTORY_SCHEMA_H_
#define STEPSCOPE_DAEMON_HISTORY_SCHEMA_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "daemon/history/database.h"
#include "proto/stepscope/run.pb.h"

namespace stepscope {

// Creates the file if need be, and spends about a second at most on migrating
// it. A file that is damaged, foreign or of a newer format is refused, and left
// as it is.
absl::StatusOr<Database> OpenHistory(const std::string& path);

// Makes a file of format 1 a file of format 2. Call it in every transaction
// that changes the history, before anything else.
absl::Status UpgradeTables(Database& database);

// Gives the run in format 2, and if it had to be converted tries to store it
// so. The run's summary has neither its id nor its latest name. NOT_FOUND if
// there is no such row, and DATA_LOSS if the row is damaged.
absl::StatusOr<proto::Run> ReadRun(Database& database, int64_t run_id);

// Like ReadRun, but the result is only good for serializing. A large run that
// needs no migration is neither parsed nor checked: all of it but the summary
// is in the result's unknown fields.
absl::StatusOr<proto::Run> ReadRunToSend(Database& database, int64_t run_id);

// Deletes the run's rows from every table.
absl::Status DeleteRun(Database& database, int64_t run_id);

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_HISTORY_SCHEMA_H_
