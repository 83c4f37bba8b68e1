#include "kernels/general/orderings.cuh"

using namespace gk::kernels::general;

GK_GENERAL_KERNEL(statement, kThreads, 2, StatementArguments) { scan_or_sort(arguments); }
