// NVRTC, opened on first use.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "core/backend/cuda/driver/driver_api.hpp"

namespace gk::cuda {

struct EmbeddedFile;

/// Starts the text of a kernel in which the compiler may fuse any multiplication with an addition. Its bits
/// are then the compiler's choice, so a general kernel never runs in its place while it is compiled.
constexpr std::string_view kMayFuse = "// May fuse.\n";

struct Compilation {
  std::string code;  // Empty if it failed.
  std::string log;
  std::string ptx;  // From which NVRTC made a cubin.
  bool is_relocatable = false;
};

/// A log's messages, each with the lines that quote the source.
std::vector<std::string_view> split_messages(std::string_view log);

class Compiler {
 public:
  /// Finds an NVRTC that can compile for `architecture` (90 for sm_90), and whose code a driver of that
  /// version can load.
  Compiler(int architecture, int driver_version);

  /// All but the source that a cubin depends on: the version, the options and the embedded headers.
  [[nodiscard]] const std::string& identity() const { return identity_; }

  /// Several threads may compile at once.
  [[nodiscard]] std::string compile(const std::string& source) const;

  /// Compiles any source, with just these options: to a cubin, or to PTX if they name a virtual architecture.
  [[nodiscard]] Compilation run(const std::string& name, const std::string& source,
                                std::span<const EmbeddedFile> headers,
                                const std::vector<std::string>& options) const;

  /// Compiles an empty kernel, in about 0.1 s. NVRTC registers destructors in its first compilation, which an
  /// exit would run before it waited for one in the background.
  void warm_up() const;

  [[nodiscard]] const std::string& version() const { return version_; }
  [[nodiscard]] int major_version() const { return major_; }
  [[nodiscard]] int minor_version() const { return minor_; }

  /// What it compiles for: the GPU's own architecture, or else the first of its family.
  [[nodiscard]] int architecture() const { return architecture_; }
  [[nodiscard]] const std::filesystem::path& file() const { return file_; }

 private:
  NvrtcApi api_;
  int major_ = 0;
  int minor_ = 0;
  int architecture_ = 0;
  std::string version_;
  std::filesystem::path file_;
  std::string architecture_option_;
  std::string identity_;
};

}  // namespace gk::cuda
