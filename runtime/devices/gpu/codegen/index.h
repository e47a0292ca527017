// Integer expressions for the positions that a generated kernel reads and
// writes. Each knows its range, so most divisions by constants disappear, and
// neighbouring or aligned positions can be recognised before the kernel runs.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_INDEX_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_INDEX_H_

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"

namespace stepscope {

struct IndexAtom;

// A constant plus a sum of multiples of atoms. It must not outlive the
// IndexSpace that made its variables.
class Index {
 public:
  struct Term {
    bool operator==(const Term&) const = default;

    const IndexAtom* atom;
    int64_t factor;
  };

  Index(int64_t constant = 0) : constant_(constant) {}

  int64_t constant() const { return constant_; }
  // They are ordered by their atoms' ids, and no factor is zero.
  absl::Span<const Term> terms() const { return terms_; }

  // Both bounds are inclusive, and need not be reached.
  int64_t low() const;
  int64_t high() const;
  // The greatest common divisor of the factors, or 0 if there is no term.
  int64_t step() const;
  // Whether adding up the terms may overflow 32 bits.
  bool IsWide() const;
  // Equal indices of one space have equal keys, and no others do.
  std::string Key() const;

  bool operator==(const Index&) const = default;
  Index operator+(const Index& other) const;
  Index operator-(const Index& other) const { return *this + other * -1; }
  Index operator*(int64_t factor) const;
  // The divisor is positive. The quotient is rounded down, so the remainder is
  // never negative.
  Index operator/(int64_t divisor) const { return Divide(divisor).first; }
  Index operator%(int64_t divisor) const { return Divide(divisor).second; }
  std::pair<Index, Index> Divide(int64_t divisor) const;

 private:
  friend class IndexSpace;

  // Returns q and r such that this is q * divisor + r. All multiples of the
  // divisor go to q, and r.low() is in [0, divisor).
  std::pair<Index, Index> Split(int64_t divisor) const;

  int64_t constant_ = 0;
  absl::InlinedVector<Term, 4> terms_;
};

class IndexSpace;

// A part of an index that cannot be simplified. It lies in [0, high].
struct IndexAtom {
  enum class Kind { kVariable, kQuotient, kRemainder };

  Kind kind = Kind::kVariable;
  // A variable's name in the kernel's text.
  std::string name;
  // The dividend is never negative.
  Index dividend;
  int64_t divisor = 1;
  int64_t high = 0;
  IndexSpace* space = nullptr;
  int id = 0;
};

// Owns the atoms of one kernel, and makes each only once.
class IndexSpace {
 public:
  IndexSpace() = default;
  IndexSpace(const IndexSpace&) = delete;
  IndexSpace& operator=(const IndexSpace&) = delete;

  // The variable must be in [0, count) wherever the index is used.
  Index Variable(std::string name, int64_t count);

 private:
  friend class Index;

  Index Intern(IndexAtom atom);

  std::map<std::string, IndexAtom> atoms_;
};

// Returns the coordinates of a row-major position that lies within the sizes.
std::vector<Index> Coordinates(Index position, absl::Span<const int64_t> sizes);

// Neighbouring axes that one stride walks are joined, and axes of size 1 are
// dropped.
struct StridedAxis {
  int64_t size;
  int64_t stride;
};
std::vector<StridedAxis> JoinAxes(absl::Span<const int64_t> sizes,
                                  absl::Span<const int64_t> strides);

// Returns the sum of the position's coordinates times the strides.
Index Restride(const Index& position, absl::Span<const int64_t> sizes,
               absl::Span<const int64_t> strides);

// A conjunction of bounds on indices. What the ranges decide is left out, and
// the neighbours of an aligned index get equal conditions where they can.
class Condition {
 public:
  // Holds if 0 <= index < count.
  static Condition Within(const Index& index, int64_t count);
  static Condition NotNegative(const Index& index);

  bool is_never() const { return is_never_; }
  // The condition is that none of these is negative.
  absl::Span<const Index> bounds() const { return bounds_; }

  bool operator==(const Condition&) const = default;
  Condition operator&(const Condition& other) const;
  // Returns the bounds that both have, which hold if either condition does.
  Condition SharedWith(const Condition& other) const;

 private:
  bool is_never_ = false;
  std::vector<Index> bounds_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_INDEX_H_
