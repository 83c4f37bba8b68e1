// The objects behind the handles of linalg.h and sparse.h.
#pragma once

#include "capi/src/handles.hpp"
#include "core/linalg/factors.hpp"
#include "core/linalg/krylov.hpp"

struct gk_factors {
  static constexpr std::uint32_t kTag = 0x676b4641;
  static constexpr const char* kName = "gk_factors";
  gk::capi::Handle handle;
  gk::linalg::Factors factors;
};

struct gk_sparse {
  static constexpr std::uint32_t kTag = 0x676b5350;
  static constexpr const char* kName = "gk_sparse";
  gk::capi::Handle handle;
  gk::linalg::Sparse matrix;
};

struct gk_krylov {
  static constexpr std::uint32_t kTag = 0x676b4b52;
  static constexpr const char* kName = "gk_krylov";
  gk::capi::Handle handle;
  gk::linalg::Krylov solver;
};

namespace gk::capi {

inline const Buffer* unwrap_optional(const Handle& owner, gk_buffer* buffer, const char* name) {
  return buffer != nullptr ? &unwrap_in(owner, buffer, name) : nullptr;
}

}  // namespace gk::capi
