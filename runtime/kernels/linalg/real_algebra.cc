// The decompositions in float64.

#include "runtime/kernels/linalg/eigen_algebra.h"

namespace stepscope {

const DenseAlgebra& RealAlgebra() {
  static const EigenAlgebra<double> kAlgebra;
  return kAlgebra;
}

}  // namespace stepscope
