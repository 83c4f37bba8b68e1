#include "core/backend/cuda/forms.hpp"

#include <algorithm>
#include <set>

#include "core/platform/system.hpp"
#include "core/platform/threads.hpp"

namespace gk::cuda {
namespace {

// Estimates, which only decide when a compilation starts. Work that has not yet had the GPU for as long as
// this has lost less to its general form than a compilation would cost the host.
constexpr double kSecondsBeforeCompiling = 0.01;
constexpr double kSecondsForALaunch = 5e-6;
constexpr double kMultiprocessorSecondsForAnElement = 2e-9;

bool is_ready(const Launches& launches) {
  return std::ranges::all_of(launches.list, [](const Launch& launch) { return launch.kernel->is_ready(); });
}

bool has_room(const Launches& launches) {
  return std::ranges::all_of(launches.list, [](const Launch& launch) { return launch.kernel->fits(); });
}

/// Compiles the kernels side by side.
void load(const Launches& launches) {
  std::set<const Kernel*> distinct;
  for (const Launch& launch : launches.list) distinct.insert(launch.kernel.get());
  const std::vector kernels(distinct.begin(), distinct.end());
  platform::parallel_for(std::ssize(kernels), is_ready(launches) ? 1 : platform::processor_count(),
                         [&](int64_t i, int /*worker*/) { kernels[i]->load(); });
}

void append_step(Launches& whole, const Launches& part, const Schedule& schedule, std::size_t step) {
  whole.tables.insert(whole.tables.end(), part.tables.begin(), part.tables.end());
  whole.spare_bytes = std::max(whole.spare_bytes, part.spare_bytes);
  for (Launch launch : part.list) {
    for (Blank& blank : launch.blanks) {
      const auto temporary = blank.array - static_cast<std::ptrdiff_t>(schedule.given);
      if (blank.array == Blank::kScratch) {
        launch.words[blank.word] += schedule.scratch_offsets[step];
      } else if (temporary >= 0) {
        launch.words[blank.word] += schedule.temporary_offsets[temporary];
        blank.array = Blank::kScratch;
      }
    }
    whole.list.push_back(std::move(launch));
  }
}

}  // namespace

std::unique_ptr<Forms> Forms::make(const std::shared_ptr<Device>& device, const KernelLibrary& library,
                                   bool same_bits, int64_t elements,
                                   const std::function<Launches(Form)>& launches_for) {
  std::unique_ptr<Forms> forms(new Forms(device));
  const auto list_for = [&](Form form) {
    return std::make_unique<LaunchList>(device, launches_for(form), false);
  };
  if (!library.specialises()) {
    forms->general_ = list_for(Form::general);
    return forms;
  }
  forms->specialised_ = list_for(Form::specialised);
  const Launches& specialised = forms->specialised_->launches();
  if (library.specialising() == Specialising::background && same_bits && !is_ready(specialised)) {
    try {
      forms->general_ = list_for(Form::general);
      forms->general_seconds_ = kSecondsForALaunch * static_cast<double>(specialised.list.size()) +
                                kMultiprocessorSecondsForAnElement * static_cast<double>(elements) /
                                    device->limits().multiprocessors;
      return forms;
    } catch (const Error& error) {
      if (error.status() != Status::limit_exceeded) throw;
    }
  }
  load(specialised);
  forms->is_specialised_ = true;
  return forms;
}

std::unique_ptr<Routine> Forms::link(const std::shared_ptr<Device>& device, const Schedule& schedule) {
  const auto part_at = [&](std::size_t step) -> const Forms& {
    return static_cast<const Forms&>(*schedule.steps[step].routine);
  };
  const auto linked = [&](Form form) {
    Launches whole;
    for (std::size_t step = 0; step < schedule.steps.size(); ++step) {
      const Forms& part = part_at(step);
      append_step(whole,
                  (form == Form::general && part.general_ ? part.general_ : part.specialised_)->launches(),
                  schedule, step);
    }
    return std::make_unique<LaunchList>(device, std::move(whole), true);
  };
  if (std::ranges::none_of(schedule.steps, [](const Step& step) { return step.routine->is_general(); }))
    return linked(Form::specialised);
  std::unique_ptr<Forms> forms(new Forms(device));
  forms->general_ = linked(Form::general);
  if (part_at(0).specialised_) forms->specialised_ = linked(Form::specialised);
  for (std::size_t step = 0; step < schedule.steps.size(); ++step)
    forms->general_seconds_ += part_at(step).general_seconds_;
  return forms;
}

void Forms::run(Addresses arrays) const {
  if (!is_specialised_ && specialised_ && !stays_general_) count_a_run();
  if (is_specialised_) return specialised_->run(arrays);
  Allocation spare;
  try {
    spare = general_->allocate_spare();
  } catch (const Error& error) {
    if (error.status() == Status::out_of_memory) specialise();
    if (!is_specialised_) throw;
    return specialised_->run(arrays);
  }
  general_->run_with(arrays, spare.get());
}

void Forms::count_a_run() const {
  const Device::Scope scope(*device_);
  // A caller's graph keeps its kernels for good, so it is worth the wait.
  if (!is_capturing(device_->stream())) {
    if (static_cast<double>(++runs_) * general_seconds_ < kSecondsBeforeCompiling) return;
    for (const Launch& launch : specialised_->launches().list) launch.kernel->compile_in_background();
    if (!is_ready(specialised_->launches())) return;
  }
  try {
    specialise();
  } catch (const Error&) {
    // The call asked only for its result, which the general form gives. If the GPU has failed, that will say
    // so.
    stays_general_ = true;
  }
}

void Forms::specialise() const {
  if (is_specialised_ || !specialised_) return;
  load(specialised_->launches());
  (has_room(specialised_->launches()) ? is_specialised_ : stays_general_) = true;
}

bool Forms::fits() const { return !is_specialised_ || has_room(specialised_->launches()); }

int64_t Forms::scratch_bytes() const {
  return std::max(general_ ? general_->launches().scratch_bytes : 0,
                  specialised_ ? specialised_->launches().scratch_bytes : 0);
}

void adopt(Step& step, std::unique_ptr<Forms> forms) {
  step.scratch_bytes = forms->scratch_bytes();
  step.routine = std::move(forms);
}

}  // namespace gk::cuda
