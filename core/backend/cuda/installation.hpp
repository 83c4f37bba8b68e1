// Which of NVIDIA's software this machine has, for gk doctor.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace gk::cuda {

struct Component {
  std::string name;
  std::filesystem::path file;                     // Empty if it was not found.
  std::string version;                            // For the driver, the CUDA that it supports.
  int cuda_major = 0;                             // Of the toolkit that it belongs to, if that is known.
  std::vector<std::filesystem::path> unloadable;  // Copies that are there, but do not load.
};

/// The driver first, then the libraries, by the search that gk itself makes, and then nvcc.
std::vector<Component> find_components();

}  // namespace gk::cuda
