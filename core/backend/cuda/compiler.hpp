// NVRTC, opened on first use.
#pragma once

#include <string>

#include "core/backend/cuda/driver_api.hpp"

namespace gk::cuda {

class Compiler {
 public:
  /// Finds an NVRTC that can compile for `architecture` (90 for sm_90), and whose code a driver of that
  /// version can load.
  Compiler(int architecture, int driver_version);

  /// All but the source that a cubin depends on: the version, the options and the embedded headers.
  [[nodiscard]] const std::string& identity() const { return identity_; }

  /// Several threads may compile at once.
  [[nodiscard]] std::string compile(const std::string& source) const;

 private:
  NvrtcApi api_;
  std::string architecture_option_;
  std::string identity_;
};

}  // namespace gk::cuda
