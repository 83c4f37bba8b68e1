// gk_sweep PLANS CASE... > samples.txt
// Times PLANS plausible plans for each case, and mixtures of their passes, on random data, and prints the
// samples.
#include <iostream>
#include <random>
#include <set>

#include "core/backend/cuda/fft/kernel_source.hpp"
#include "core/backend/cuda/fft/tuner.hpp"
#include "core/platform/system.hpp"
#include "core/platform/threads.hpp"
#include "tools/cases.hpp"
#include "tools/samples.hpp"

namespace gk::tools {
namespace {

constexpr int64_t kCaseBytes = int64_t{512} << 20;

/// A mixture needs no kernel that has not been compiled anyway.
std::vector<fft::PassPlan> distinct_plans(const std::string& name, int count,
                                          const fft::DeviceLimits& limits) {
  const fft::Transform transform = parse_case(name, kCaseBytes);
  std::vector<fft::PassPlan> plans;
  std::set<std::string> seen;
  const auto add = [&](fft::PassPlan plan) {
    if (seen.insert(join(cuda::texts_of(plan))).second) plans.push_back(std::move(plan));
  };
  for (int plan = 0; plan < count; ++plan) {
    const fft::Variation variation{static_cast<std::uint64_t>(plan), plan == 0 ? 0 : 0.15 * (1 + plan % 4)};
    add(fft::plan_passes(transform, limits, int64_t{1} << 40, variation));
  }
  std::mt19937 engine(1);
  const std::size_t planned = plans.size();
  for (int mixture = 0; mixture < 2 * count; ++mixture) {
    fft::PassPlan plan = plans[engine() % planned];
    for (fft::Pass& pass : plan.passes) {
      for (const fft::Pass& other : plans[engine() % planned].passes) {
        if (other.request == pass.request && plan.blockings.empty()) pass.tiling = other.tiling;
      }
    }
    add(std::move(plan));
  }
  return plans;
}

/// A GPU moves and multiplies zeros faster than real data.
Allocation noise(cuda::Device& device, int64_t bytes) {
  std::vector<float> block(1 << 22);
  std::generate(block.begin(), block.end(),
                [engine = std::mt19937{}, normal = std::normal_distribution<float>{}]() mutable {
                  return normal(engine);
                });
  const auto block_bytes = static_cast<int64_t>(block.size() * sizeof(float));
  Allocation memory = device.allocate(round_up(bytes, block_bytes));
  for (int64_t offset = 0; offset < bytes; offset += block_bytes) {
    cuda::check(cuda::driver().cuMemcpyHtoDAsync(cuda::device_pointer(memory.get() + offset), block.data(),
                                                 block_bytes, device.stream()),
                "upload noise");
  }
  return memory;
}

Sample sample_of(const std::string& name, const fft::PassPlan& plan, const fft::DeviceLimits& limits) {
  Sample sample{name, 0, limits.bytes_per_cycle, {}, join(split(describe(plan), '\n'), " | ")};
  for (const fft::Pass& pass : plan.passes)
    sample.passes.push_back(
        {static_cast<double>(pass.request.points() * pass.line_count()), pass.request, pass.tiling});
  for (const fft::L2Blocking& blocking : plan.blockings) {
    for (std::size_t i = blocking.begin; i < blocking.end; ++i)
      sample.passes[i].points *= static_cast<double>(blocking.extent) / static_cast<double>(blocking.piece);
  }
  return sample;
}

void sweep(int count, std::span<const std::string> names) {
  const auto device = std::make_shared<cuda::Device>(0, BackendOptions{});
  const cuda::Device::Scope scope(*device);
  cuda::KernelLibrary library(device);
  const auto in_parallel = [](const auto& items, const std::function<void(int64_t)>& work) {
    platform::parallel_for(std::ssize(items), platform::processor_count(),
                           [&](int64_t i, int /*worker*/) { work(i); });
  };
  std::vector<std::vector<fft::PassPlan>> plans(names.size());
  in_parallel(names, [&](int64_t i) { plans[i] = distinct_plans(names[i], count, device->limits()); });
  std::set<std::string> distinct;
  for (const std::vector<fft::PassPlan>& rivals : plans) {
    for (const fft::PassPlan& plan : rivals)
      std::ranges::move(cuda::texts_of(plan), std::inserter(distinct, distinct.end()));
  }
  const std::vector<std::string> texts(distinct.begin(), distinct.end());
  std::cerr << "compiling " << texts.size() << " kernels\n";
  in_parallel(texts, [&](int64_t i) { cuda::cubin_of(texts[i], library.compiler(), library.disk()); });

  const Allocation source = noise(*device, 4 * kCaseBytes);
  const Allocation target = device->allocate(4 * kCaseBytes);
  for (std::size_t i = 0; i < names.size(); ++i) {
    for (const fft::PassPlan& plan : plans[i]) {
      const Step compiled = compile_passes(device, library, plan);
      compiled.routine->specialise();
      if (!cuda::fits(compiled) || compiled.routine->is_general()) continue;
      Sample sample = sample_of(names[i], plan, device->limits());
      sample.seconds = least_seconds(*device, library, {&compiled, 1}, {source.get(), target.get()});
      std::cout << to_line(sample) << std::flush;
    }
  }
}

}  // namespace
}  // namespace gk::tools

int main(int count, char** values) try {
  const std::vector<std::string> arguments(values + 1, values + count);
  if (arguments.size() < 2) gk::reject("usage: gk_sweep PLANS CASE...");
  gk::tools::sweep(std::stoi(arguments[0]), std::span(arguments).subspan(1));
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
