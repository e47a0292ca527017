// The decompositions in complex128.

#include "runtime/kernels/linalg/eigen_algebra.h"

namespace stepscope {

const DenseAlgebra& ComplexAlgebra() {
  static const EigenAlgebra<std::complex<double>> kAlgebra;
  return kAlgebra;
}

}  // namespace stepscope
