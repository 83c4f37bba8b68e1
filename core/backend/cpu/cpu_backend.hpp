// The back end that computes on the host's cores.
#pragma once

#include "core/backend/backend.hpp"

namespace gk::cpu {

std::shared_ptr<Backend> make_backend(const BackendOptions& options);

}  // namespace gk::cpu
