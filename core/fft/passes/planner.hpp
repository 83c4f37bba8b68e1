// The pass planner. It is pure: a transform and a device's limits go in, and passes come out.
#pragma once

#include "core/fft/passes/pass.hpp"
#include "core/fft/passes/tile_search.hpp"

namespace gk::fft {

Schedule plan_passes(const Transform& transform, const DeviceLimits& limits, int64_t workspace_limit,
                     Variation variation = {});

}  // namespace gk::fft
