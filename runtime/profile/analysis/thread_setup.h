// The threads that a stored run had.

#ifndef STEPSCOPE_RUNTIME_PROFILE_ANALYSIS_THREAD_SETUP_H_
#define STEPSCOPE_RUNTIME_PROFILE_ANALYSIS_THREAD_SETUP_H_

namespace stepscope {

namespace proto {
class Run;
}

// All 0 unless our runtime ran it, since another engine's are not recorded.
struct ThreadSetup {
  int cores = 0;
  int intra_op = 0;
  int inter_op = 0;
  // Otherwise kernels that keep every core busy run in turn.
  bool chose_inter_op = false;
};

ThreadSetup ThreadsOf(const proto::Run& run);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PROFILE_ANALYSIS_THREAD_SETUP_H_
