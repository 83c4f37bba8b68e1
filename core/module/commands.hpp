// What the gk command does, each as a report.
#pragma once

#include <filesystem>
#include <functional>

#include "core/module/report.hpp"

namespace gk::module {

Report inspect(const std::filesystem::path& path);

/// An empty `library` is the source's name with the system's suffix.
Report build(const std::filesystem::path& source, std::filesystem::path library,
             const std::vector<std::string>& options);

Report examine_cache(bool clear);

/// `try_device` runs a transform on "cpu" or "cuda:N", and returns the device's description or throws.
Report examine_machine(const std::function<std::string(const std::string&)>& try_device);

}  // namespace gk::module
