#include "core/backend/cpu/cpu_fft.hpp"

#include <atomic>
#include <deque>
#include <map>
#include <variant>

#include "core/backend/cpu/convert.hpp"
#include "core/backend/cpu/long_pass.hpp"
#include "core/backend/cpu/sweep_pass.hpp"
#include "core/backend/cpu/table_cache.hpp"
#include "core/platform/system.hpp"

namespace gk::cpu {
namespace {

// Such tables take a few kilobytes, and such a transform would notice the cache's lock.
constexpr int64_t kLongestWithOwnTables = 512;

/// Reads a transform's input into a dense array of its working type.
struct Conversion {
  fft::Operand source;
  Loop loop;
};

/// Points `transform` at the converted array, and returns the conversion.
Conversion convert_input(fft::Transform& transform) {
  std::vector<fft::Axis> axes = transform.axes;
  for (fft::Axis& axis : axes) axis = {LineKind::complex, axis.available, axis.available, axis.input_stride};
  Loop loop = transform.batch;
  fft::make_output_dense(axes, loop);
  for (std::size_t i = 0; i < loop.size(); ++i) transform.batch[i].input_stride = loop[i].output_stride;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    transform.axes[i].input_stride = axes[i].output_stride;
    loop.push_back({axes[i].length, axes[i].input_stride, axes[i].output_stride});
  }
  Conversion conversion{transform.input, simplified(loop)};
  transform.input = {transform.input.slot, 0, transform.real_type()};
  return conversion;
}

template <class T>
class CpuFft final : public Routine {
 public:
  CpuFft(fft::Transform transform, int threads, int64_t workspace_limit) : threads_(threads) {
    if (transform.input.dtype != transform.real_type() && !is_complex(transform.input.dtype)) {
      conversion_ = convert_input(transform);
    }
    fft::ScratchStack scratch(workspace_limit);
    // Pieces of a batch share their passes, and so their tables.
    std::map<Extents, std::size_t> numbers;
    const bool is_inverse =
        transform.conjugate_input && (transform.conjugate_output || !is_complex(transform.output.dtype));
    fft::split_by_axes(transform, scratch, [&](const fft::AxisRange& range) {
      for (std::size_t axis = 0; axis < transform.axes.size(); ++axis) {
        fft::Transform step = range(axis, axis + 1);
        // An inverse is one along each axis, which Stockham's steps do for nothing.
        if (is_inverse) {
          step.conjugate_input = true;
          step.conjugate_output = is_complex(step.output.dtype);
        }
        const auto method = sweep_method<T>(step);
        Extents key{static_cast<int64_t>(axis), step.axes[0].input_stride, step.axes[0].output_stride};
        if (method) key.push_back(static_cast<int64_t>(method->kind));
        if (method && method->kind != SweepMethod::line)
          key.insert(key.end(),
                     {step.batch[0].extent, step.batch[0].input_stride, step.batch[0].output_stride});
        const auto [place, is_new] = numbers.try_emplace(key, first_steps_.size());
        if (is_new) first_steps_.push_back({step, method});
        steps_.push_back({std::move(step), place->second});
      }
    });
    scratch_bytes_ = scratch.peak();
    const auto is_short = [](const fft::Axis& axis) { return axis.length <= kLongestWithOwnTables; };
    if (std::all_of(transform.axes.begin(), transform.axes.end(), is_short)) own_passes_ = make_passes();
    if (!own_passes_ || conversion_ || scratch_bytes_ > 0 || first_steps_.size() != steps_.size()) return;
    for (const AxisStep& step : steps_) {
      const auto* pass = std::get_if<SweepPass<T>>(&(*own_passes_)[step.pass]);
      const fft::Transform& part = step.transform;
      if (pass != nullptr && pass->only_list() != nullptr)
        units_.push_back({pass->only_list(), part.input, part.output});
    }
    if (units_.size() != steps_.size()) units_.clear();
  }

  ~CpuFft() override {
    if (has_run_) TableCache::instance().forget(this);
  }

  CpuFft(const CpuFft&) = delete;
  CpuFft& operator=(const CpuFft&) = delete;

  void run(Addresses arrays) const override {
    if (units_.empty()) return run_steps(arrays);
    const auto address = [&](const fft::Operand& operand) {
      return reinterpret_cast<T*>(arrays[static_cast<int>(operand.slot)] + operand.offset);
    };
    StackMemory work;
    for (const Unit& unit : units_) unit.sweeps->run(address(unit.input), address(unit.output), work.get());
  }

  [[gnu::noinline]] void run_steps(Addresses arrays) const {
    const std::shared_ptr<const Passes> cached = own_passes_ ? nullptr : cached_passes();
    const Passes& passes = cached ? *cached : *own_passes_;
    const auto array = [&](const fft::Operand& operand) {
      return arrays[static_cast<int>(operand.slot)] + operand.offset;
    };
    Allocation converted;
    if (conversion_) {
      converted = allocate_host(count_of(conversion_->loop) * static_cast<int64_t>(sizeof(T)));
      convert(conversion_->loop, conversion_->source.dtype, array(conversion_->source), converted.get(),
              threads_);
    }
    const Allocation scratch = scratch_bytes_ > 0 ? allocate_host(scratch_bytes_) : nullptr;
    const auto address = [&](const fft::Operand& operand) {
      if (conversion_ && operand.slot == conversion_->source.slot)
        return reinterpret_cast<T*>(converted.get() + operand.offset);
      return reinterpret_cast<T*>(operand.is_scratch() ? scratch.get() + operand.offset : array(operand));
    };
    for (const AxisStep& step : steps_) {
      const fft::Transform& part = step.transform;
      std::visit(
          [&](const auto& pass) {
            pass.run(part.batch, address(part.input), address(part.output), threads_);
          },
          passes[step.pass]);
    }
  }

  [[nodiscard]] std::string describe() const {
    std::string text;
    for (const AxisStep& step : steps_) {
      const fft::Axis& axis = step.transform.axes.front();
      text += concat(fft::name_of(axis.kind), " ", axis.length, ": ", count_of(step.transform.batch),
                     " lines, ", describe_lanes(first_steps_[step.pass]), " lanes\n");
    }
    return scratch_bytes_ == 0 ? text : concat(text, "scratch: ", scratch_bytes_, " bytes\n");
  }

 private:
  using Pass = std::variant<LanePass<T>, LongPass<T>, SweepPass<T>>;
  using Passes = std::deque<Pass>;

  struct AxisStep {
    fft::Transform transform;
    std::size_t pass;
  };

  struct FirstStep {
    fft::Transform step;
    std::optional<SweepMethod> sweeps;
  };

  struct Unit {
    const SweepList<T>* sweeps;
    fft::Operand input;
    fft::Operand output;
  };

  static std::string describe_lanes(const FirstStep& first) {
    const auto& [step, sweeps] = first;
    const auto text = [](bool is_folded, int lanes, const char* name) {
      return concat(is_folded ? "each folded across " : "across ", lanes, " ", name);
    };
    if (sweeps)
      return text(sweeps->kind == SweepMethod::line || sweeps->kind == SweepMethod::rows,
                  sweep_kernels<T>(*sweeps->set).lanes, sweeps->set->name);
    return text(LongPass<T>::suits(step), lane_kernels<T>().lanes, instruction_set().name);
  }

  [[nodiscard]] std::shared_ptr<const Passes> make_passes() const {
    auto passes = std::make_shared<Passes>();
    for (const auto& [step, sweeps] : first_steps_) {
      if (sweeps) {
        passes->emplace_back(std::in_place_index<2>, step, *sweeps);
      } else if (LongPass<T>::suits(step)) {
        passes->emplace_back(std::in_place_index<1>, step);
      } else {
        passes->emplace_back(std::in_place_index<0>, step);
      }
    }
    return passes;
  }

  [[nodiscard]] std::shared_ptr<const Passes> cached_passes() const {
    TableCache& cache = TableCache::instance();
    if (const auto found = cache.find(this)) return std::static_pointer_cast<const Passes>(found);
    std::shared_ptr<const Passes> passes = make_passes();
    int64_t bytes = 0;
    for (const Pass& pass : *passes)
      bytes += std::visit([](const auto& one) { return one.table_bytes(); }, pass);
    cache.keep(this, passes, bytes, has_run_.exchange(true));
    return passes;
  }

  int threads_;
  std::optional<Conversion> conversion_;
  std::vector<FirstStep> first_steps_;  // The one that each pass is made for.
  std::shared_ptr<const Passes> own_passes_;
  std::vector<Unit> units_;  // If each step is one list of sweeps, and there is nothing else to do.
  mutable std::atomic<bool> has_run_ = false;
  std::vector<AxisStep> steps_;
  int64_t scratch_bytes_ = 0;
};

template <class T>
Step compile_as(const fft::Transform& transform, int threads, int64_t workspace_limit) {
  auto routine = std::make_unique<CpuFft<T>>(transform, threads, workspace_limit);
  std::string description = routine->describe();
  return {std::move(routine),
          std::move(description),
          {static_cast<int>(transform.input.slot), static_cast<int>(transform.output.slot)}};
}

}  // namespace

Step compile_fft(const fft::Transform& transform, int threads, int64_t workspace_limit) {
  return (transform.real_type() == DType::float32 ? compile_as<float>
                                                  : compile_as<double>)(transform, threads, workspace_limit);
}

fft::Transform dense_dft(int64_t length, DType dtype) {
  fft::Transform transform;
  transform.axes = {{LineKind::complex, length, length, 1, 1}};
  transform.batch = {{}};
  transform.input = {fft::Slot::input, 0, dtype};
  transform.output = {fft::Slot::output, 0, dtype};
  return transform;
}

std::vector<fft::Root> spectrum_of(std::vector<fft::Root> values) {
  std::vector<fft::Root> spectrum(values.size());
  const CpuFft<double> dft(dense_dft(std::ssize(values), DType::complex128), platform::processor_count(), 0);
  dft.run(
      std::array{reinterpret_cast<std::byte*>(values.data()), reinterpret_cast<std::byte*>(spectrum.data())});
  return spectrum;
}

}  // namespace gk::cpu
