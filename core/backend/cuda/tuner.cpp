#include "core/backend/cuda/tuner.hpp"

#include <algorithm>
#include <limits>
#include <set>

#include "core/platform/system.hpp"
#include "core/platform/threads.hpp"

namespace gk::cuda {
namespace {

constexpr int kCandidates = 24;

fft::Variation variation(int candidate) {
  // The model is rarely wrong by more than a quarter.
  return {static_cast<std::uint64_t>(candidate), candidate == 0 ? 0 : (candidate % 2 == 0 ? 0.12 : 0.3)};
}

Layout layout_of(const fft::Transform& transform, bool input) {
  Layout layout{(input ? transform.input : transform.output).dtype};
  for (const fft::Axis& axis : transform.axes) {
    layout.shape.push_back(input ? axis.available : axis.output_extent());
    layout.strides.push_back(input ? axis.input_stride : axis.output_stride);
  }
  for (const LoopAxis& axis : transform.batch) {
    layout.shape.push_back(axis.extent);
    layout.strides.push_back(input ? axis.input_stride : axis.output_stride);
  }
  return layout;
}

}  // namespace

TrialArrays::TrialArrays(const std::shared_ptr<Device>& device, const fft::Transform& transform)
    : device_(device) {
  const Device::Scope scope(*device);
  const auto allocate = [&](const Layout& layout) {
    const ByteRange range = byte_range(layout);
    const int64_t before = round_up(-range.begin, 256);
    std::byte* memory = allocations_.emplace_back(device->allocate(before + range.end)).get();
    check(driver().cuMemsetD8Async(device_pointer(memory), 0, before + range.end, device->stream()),
          "clear an array");
    return memory + before;
  };
  input_ = allocate(layout_of(transform, true));
  output_ = allocate(layout_of(transform, false));
}

double TrialArrays::seconds(const CompiledFft& fft) const {
  constexpr int kRuns = 4;
  const Device::Scope scope(*device_);
  const Marker start(*device_, Marker::Timing::on);
  const Marker end(*device_, Marker::Timing::on);
  double least = std::numeric_limits<double>::infinity();
  for (int run = 0; run < kRuns; ++run) {
    start.record(device_->stream());
    fft.run(input_, output_);
    end.record(device_->stream());
    least = std::min(least, end.seconds_since(start));
  }
  return least;
}

fft::Variation fastest_variation(const std::shared_ptr<Device>& device, KernelLibrary& library,
                                 const fft::Transform& transform) {
  const auto plan = [&](int candidate) {
    return fft::plan_passes(transform, device->limits(), device->workspace_limit(), variation(candidate));
  };
  const Layout input = layout_of(transform, true);
  const std::string key =
      concat("fastest of ", kCandidates, " on ", device->description(), "\n", library.compiler().identity(),
             info(input.dtype).name, to_string(input.shape), to_string(input.strides),
             to_string(layout_of(transform, false).strides), describe(plan(0)));
  if (const auto remembered = library.disk().find(key); remembered && remembered->size() == 1)
    return variation(remembered->front());

  std::vector<std::pair<int, fft::Schedule>> schedules;
  std::set<std::string> seen;
  for (int candidate = 0; candidate < kCandidates; ++candidate) {
    fft::Schedule schedule = plan(candidate);
    if (seen.insert(describe(schedule)).second) schedules.emplace_back(candidate, std::move(schedule));
  }
  std::vector<std::unique_ptr<CudaFft>> compiled(schedules.size());
  platform::parallel_for(std::ssize(schedules), platform::processor_count(), [&](int64_t i, int /*worker*/) {
    compiled[i] = std::make_unique<CudaFft>(device, library, schedules[i].second);
  });

  const TrialArrays arrays(device, transform);
  std::pair<double, int> best{std::numeric_limits<double>::infinity(), 0};
  for (std::size_t i = 0; i < compiled.size(); ++i) {
    if (compiled[i]->fits()) best = std::min(best, {arrays.seconds(*compiled[i]), schedules[i].first});
  }
  library.disk().store(key, std::string(1, static_cast<char>(best.second)));
  return variation(best.second);
}

}  // namespace gk::cuda
