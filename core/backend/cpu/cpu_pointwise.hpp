// Maps and reductions on the CPU.
#pragma once

#include "core/backend/backend.hpp"

namespace gk::cpu {

std::unique_ptr<Routine> compile_map(const program::Map& map, int threads);
std::unique_ptr<Routine> compile_reduction(const program::Reduce& reduce, int threads);

}  // namespace gk::cpu
