#include "core/runtime/executable.hpp"

#include "core/platform/system.hpp"
#include "core/platform/threads.hpp"
#include "core/schedule/memory_plan.hpp"

namespace gk::program {
namespace {

ArrayNames names_for(const Bindings& bindings, bool numbers) {
  return [&bindings, numbers](int array) {
    auto number = static_cast<std::size_t>(array);
    for (const auto& [name, count] :
         {std::pair("input", bindings.inputs.size()), std::pair("output", bindings.outputs.size()),
          std::pair("constant", bindings.constants.size())}) {
      if (number < count) return numbers ? concat(name, number) : name;
      number -= count;
    }
    return concat("temporary", number);
  };
}

}  // namespace

Executable::Executable(Backend& backend, const Graph& graph, std::span<const Value> outputs,
                       const Bindings& bindings, int threads, bool numbers) {
  const Lowered lowered = lower(graph, outputs, bindings, backend.fuses());
  std::vector<std::vector<Step>> compiled(lowered.statements.size());
  platform::parallel_for(std::ssize(compiled), backend.fuses() ? platform::processor_count() : 1,
                         [&](int64_t i, int /*worker*/) {
                           compiled[i] =
                               backend.compile(lowered.statements[i], names_for(bindings, numbers), threads);
                         });
  Schedule schedule{.given = bindings.size()};
  for (std::vector<Step>& steps : compiled) std::ranges::move(steps, std::back_inserter(schedule.steps));
  step_count_ = schedule.steps.size();
  uses_.resize(bindings.size() + lowered.temporary_bytes.size());
  for (std::size_t i = 0; i < step_count_; ++i) {
    description_ += schedule.steps[i].description;
    for (const char letter : schedule.steps[i].description) {
      if (letter == '\n' && schedule.steps[i].routine->is_general())
        general_description_ += " (general kernel)";
      general_description_ += letter;
    }
    for (const int array : schedule.steps[i].arrays)
      uses_[array] = {uses_[array].exists ? uses_[array].first_step : i, i, true};
  }
  if (step_count_ > 0 && std::holds_alternative<Map>(lowered.statements.back()))
    last_map_ = std::get<Map>(lowered.statements.back());
  plan(schedule, lowered.temporary_bytes);
  routine_ = backend.link(std::move(schedule));
}

void Executable::plan(Schedule& schedule, const Extents& temporary_bytes) {
  const auto given = static_cast<int>(schedule.given);
  std::vector<Temporary> temporaries;
  for (std::size_t i = 0; i < temporary_bytes.size(); ++i) {
    const Use& use = uses_[given + i];
    temporaries.push_back({use.exists ? temporary_bytes[i] : 0, use.first_step, use.last_step});
  }
  for (std::size_t i = 0; i < step_count_; ++i) {
    const Step& step = schedule.steps[i];
    temporaries.push_back({step.scratch_bytes, i, i});
    if (!step.succession || step.succession->read < given || step.succession->written < given) continue;
    const Temporary& read = temporaries[step.succession->read - given];
    Temporary& written = temporaries[step.succession->written - given];
    if (read.last_step == i && written.first_step == i && read.bytes >= written.bytes)
      written.donor = step.succession->read - given;
  }
  const MemoryPlan memory = plan_memory(temporaries);
  const auto scratch = memory.offsets.begin() + std::ssize(temporary_bytes);
  schedule.temporary_offsets.assign(memory.offsets.begin(), scratch);
  schedule.scratch_offsets.assign(scratch, memory.offsets.end());
  block_bytes_ = memory.bytes;
}

void Executable::run(Backend& backend, std::vector<std::byte*> arrays) const {
  const Allocation block = block_bytes_ > 0 ? backend.allocate(block_bytes_, Memory::device) : nullptr;
  arrays.push_back(block.get());
  routine_->run(arrays);
}

bool Executable::may_share(int input, int output) const {
  const Use& read = uses_[input];
  const Use& written = uses_[output];
  if (!read.exists || !written.exists || read.last_step < written.first_step) return true;
  return written.first_step + 1 == step_count_ && last_map_ && works_in_place(*last_map_, input, output);
}

}  // namespace gk::program
