#include "core/backend/cuda/cuda_fft.hpp"

#include <algorithm>
#include <map>

#include "core/backend/cuda/kernel_source.hpp"
#include "core/platform/system.hpp"
#include "core/platform/threads.hpp"

namespace gk::cuda {
namespace {

template <class Arguments>
void fill_arguments(const fft::Pass& pass, Arguments& arguments) {
  std::copy(pass.input.strides.begin(), pass.input.strides.end(), arguments.input_strides);
  std::copy(pass.input.extents.begin(), pass.input.extents.end(), arguments.input_extents);
  std::copy(pass.output.strides.begin(), pass.output.strides.end(), arguments.output_strides);
  if (pass.line_axes.size() > kernels::kMaxLineAxes) fail(Status::internal, "a pass has too many axes.");
  std::copy(pass.line_axes.begin(), pass.line_axes.end(), arguments.line_axes);
  arguments.line_count = pass.line_count();
  arguments.input_imaginary_sign = pass.input.conjugate ? -1 : 1;
  arguments.output_real_scale = pass.output.scale;
  arguments.output_imaginary_scale = pass.output.conjugate ? -pass.output.scale : pass.output.scale;
  arguments.edge_weight = pass.edge_weight;
}

Allocation upload(Device& device, const std::vector<std::byte>& bytes) {
  const Device::Scope scope(device);
  Allocation table = device.allocate(std::ssize(bytes));
  // A copy from pageable memory has read its source by the time it returns.
  check(driver().cuMemcpyHtoDAsync(device_pointer(table.get()), bytes.data(), bytes.size(), device.stream()),
        "upload a table");
  return table;
}

}  // namespace

CudaFft::CudaFft(std::shared_ptr<Device> device, KernelLibrary& library, const fft::Schedule& schedule)
    : device_(std::move(device)),
      scratch_bytes_(schedule.scratch_bytes),
      description_(fft::describe(schedule)) {
  std::vector<KernelSource> sources;
  std::map<std::string, std::shared_ptr<const Kernel>> kernels;
  std::map<TableSpec, Allocation> tables;
  std::vector<std::function<void()>> jobs;
  for (const fft::Pass& pass : schedule.passes) {
    const KernelSource& source = sources.emplace_back(pass_source(pass));
    if (const auto placed = kernels.try_emplace(source.text); placed.second) {
      const BlockShape shape{pass.tiling.threads, pass.tiling.shared_bytes, pass.tiling.blocks};
      jobs.emplace_back(
          [&library, shape, entry = placed.first] { entry->second = library.get(entry->first, shape); });
    }
    for (const TableSpec& spec : source.tables) {
      if (const auto placed = tables.try_emplace(spec); placed.second) {
        jobs.emplace_back([this, is_double = pass.request.is_double, entry = placed.first] {
          entry->second = upload(*device_, make_table(entry->first, is_double));
        });
      }
    }
  }
  platform::parallel_for(std::ssize(jobs), platform::processor_count(),
                         [&](int64_t job, int /*worker*/) { jobs[job](); });

  for (std::size_t i = 0; i < sources.size(); ++i) {
    const fft::Pass& pass = schedule.passes[i];
    Launch& launch = launches_.emplace_back(
        Launch{kernels.at(sources[i].text), pass.block_count(), pass.input.operand, pass.output.operand});
    fill_arguments(pass, launch.arguments);
    std::transform(sources[i].tables.begin(), sources[i].tables.end(), launch.arguments.tables,
                   [&](const TableSpec& spec) { return tables.at(spec).get(); });
  }
  for (auto& entry : tables) tables_.push_back(std::move(entry.second));
}

bool CudaFft::fits() const {
  return std::all_of(launches_.begin(), launches_.end(),
                     [](const Launch& launch) { return launch.kernel->fits(); });
}

void CudaFft::run(std::byte* input, std::byte* output) const {
  const Device::Scope scope(*device_);
  if (scratch_bytes_ == 0) return enqueue(input, output, nullptr);
  device_->with_workspace(scratch_bytes_, [&](std::byte* scratch) { enqueue(input, output, scratch); });
}

void CudaFft::enqueue(std::byte* input, std::byte* output, std::byte* scratch) const {
  const std::array<std::byte*, 3> slots{input, output, scratch};
  for (const Launch& launch : launches_) {
    Arguments arguments = launch.arguments;
    arguments.input = slots[static_cast<int>(launch.input.slot)] + launch.input.offset;
    arguments.output = slots[static_cast<int>(launch.output.slot)] + launch.output.offset;
    launch.kernel->launch(launch.blocks, &arguments);
  }
}

}  // namespace gk::cuda
