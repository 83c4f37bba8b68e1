// The routine that the GPU has for a step or a schedule: its general form, its specialised form, or the one
// until the other is ready.
#pragma once

#include "core/backend/cuda/launch_list.hpp"

namespace gk::cuda {

class Forms final : public Routine {
 public:
  /// `launches_for` gives either form. The general one runs ahead of the compiler only if it has the
  /// `same_bits`. `elements` are those that a run works on.
  static std::unique_ptr<Forms> make(const std::shared_ptr<Device>& device, const KernelLibrary& library,
                                     bool same_bits, int64_t elements,
                                     const std::function<Launches(Form)>& launches_for);

  /// The steps as one routine, whose scratch memory is the schedule's block.
  static std::unique_ptr<Routine> link(const std::shared_ptr<Device>& device, const Schedule& schedule);

  void run(Addresses arrays) const override;
  void specialise() const override;
  [[nodiscard]] bool is_general() const override { return !is_specialised_; }

  /// Whether the form that now runs has room for its clusters; see Kernel::fits().
  [[nodiscard]] bool fits() const;
  [[nodiscard]] int64_t scratch_bytes() const;

 private:
  explicit Forms(std::shared_ptr<Device> device) : device_(std::move(device)) {}

  void count_a_run() const;

  std::shared_ptr<Device> device_;
  std::unique_ptr<LaunchList> general_;  // It is kept, since another thread may be running it.
  std::unique_ptr<LaunchList> specialised_;
  double general_seconds_ = 0;  // Roughly, for a run.
  mutable std::atomic<bool> is_specialised_ = false;
  mutable std::atomic<bool> stays_general_ = false;
  mutable std::atomic<int64_t> runs_ = 0;
};

/// Gives the step that routine, and the scratch memory for it.
void adopt(Step& step, std::unique_ptr<Forms> forms);

}  // namespace gk::cuda
