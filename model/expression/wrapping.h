// Generated code computes signed sums, products and left shifts in the unsigned type:
//
//     s + a[i] * 31   =>   (int)((unsigned)s + (unsigned)a[i] * (unsigned)31)
//
// That gives the result of -fwrapv and of C++20's shifts in every build. It also keeps reordered
// reductions and inactive vector lanes free of overflows that the original does not have.
#pragma once

#include "model/expression/expression.h"

namespace lw {

/// Operations that provably cannot overflow are left as they are.
Body makeArithmeticWrap(Body body);

} // namespace lw
