#include "kernels/general/maps.cuh"

using namespace gk::kernels::general;

GK_GENERAL_KERNEL(statement, kThreads, 2, StatementArguments) { map_or_reduce(arguments); }
