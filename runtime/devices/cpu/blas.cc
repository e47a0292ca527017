// Keeps each call of BLAS or LAPACK on the calling thread. Linking this file is
// enough.

#include "cblas.h"

// OpenBLAS exports this, but no header of its declares it.
extern "C" int
blas_thread_shutdown_();  // NOLINT(readability-identifier-naming)

namespace stepscope {
namespace {

// OpenBLAS starts threads of its own when it is loaded. They would serve every
// session alike, and take signals that are meant for the daemon.
[[maybe_unused]] const bool kKeepsToCaller = [] {
  openblas_set_num_threads(1);
  return blas_thread_shutdown_() == 0;
}();

}  // namespace
}  // namespace stepscope
