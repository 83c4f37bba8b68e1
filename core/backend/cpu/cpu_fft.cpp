#include "core/backend/cpu/cpu_fft.hpp"

#include <map>
#include <variant>

#include "core/backend/cpu/convert.hpp"
#include "core/backend/cpu/long_pass.hpp"
#include "core/platform/system.hpp"

namespace gk::cpu {
namespace {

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
    fft::split_by_axes(transform, scratch, [&](const fft::AxisRange& range) {
      for (std::size_t axis = 0; axis < transform.axes.size(); ++axis) add_step(axis, range(axis, axis + 1));
    });
    scratch_bytes_ = scratch.peak();
  }

  void run(Addresses arrays) const override {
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
          *step.pass);
    }
  }

  [[nodiscard]] std::string describe() const {
    std::string text;
    for (const AxisStep& step : steps_) {
      const fft::Axis& axis = step.transform.axes.front();
      text += concat(fft::name_of(axis.kind), " ", axis.length, ": ", count_of(step.transform.batch),
                     " lines, ", step.pass->index() == 0 ? "across" : "each folded across", " ",
                     lane_kernels<T>().lanes, " ", instruction_set().name, " lanes\n");
    }
    return scratch_bytes_ == 0 ? text : concat(text, "scratch: ", scratch_bytes_, " bytes\n");
  }

 private:
  using Pass = std::variant<LanePass<T>, LongPass<T>>;

  struct AxisStep {
    fft::Transform transform;
    const Pass* pass;
  };

  /// Pieces of a batch share their passes, and so their tables.
  void add_step(std::size_t axis, const fft::Transform& step) {
    const Extents key{static_cast<int64_t>(axis), step.axes[0].input_stride, step.axes[0].output_stride};
    const auto placed = LongPass<T>::suits(step) ? passes_.try_emplace(key, std::in_place_index<1>, step)
                                                 : passes_.try_emplace(key, std::in_place_index<0>, step);
    steps_.push_back({step, &placed.first->second});
  }

  int threads_;
  std::optional<Conversion> conversion_;
  std::map<Extents, Pass> passes_;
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
