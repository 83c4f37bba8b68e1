// Keeps Hermitian matrices clear of underflow in cuSOLVER, whose eigh squares a column's elements as they
// are. Where the squares lose their digits it gives wrong values in silence, as for a Gaussian spot.
#pragma once

#include "core/linalg/staging.hpp"

namespace gk::linalg {

/// Scales each packed, finite matrix by a power of two, and clears the elements off its diagonal that are
/// less than the largest times the square of an epsilon. Returns the square root of each factor, since the
/// factor itself may be out of range.
Buffer level(Staging& call, const Buffer& packed);

/// Makes the dense eigenvalues of such matrices into those of the given ones.
void unlevel(Staging& call, const Buffer& roots, const Buffer& values);

}  // namespace gk::linalg
