#include "trial.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numbers>
#include <numeric>
#include <random>
#include <span>

namespace gk::cli {
namespace {

std::int64_t count_of(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies<>());
}

/// The least time of a call, over rounds that are long enough to hide the wait at their end.
template <class Work>
double least_seconds(const Context& context, Work work) {
  constexpr double kShortestRound = 0.01;
  constexpr double kLongestTotal = 0.2;
  using Clock = std::chrono::steady_clock;
  double least = HUGE_VAL;
  context.synchronize();
  int calls = 1;
  for (double total = 0; total < kLongestTotal;) {
    const Clock::time_point start = Clock::now();
    for (int call = 0; call < calls; ++call) work();
    context.synchronize();
    const double seconds = std::chrono::duration<double>(Clock::now() - start).count();
    least = std::min(least, seconds / calls);
    total += seconds;
    if (seconds < kShortestRound) calls *= 2;
  }
  return least;
}

/// The DFT by its definition, one frequency at a time.
template <class Wide>
class DirectSum {
 public:
  explicit DirectSum(const Shape& shape) {
    for (const std::int64_t length : shape) {
      std::vector<std::complex<Wide>>& roots = roots_.emplace_back(length);
      for (std::int64_t j = 0; j < length; ++j)
        roots[j] = std::polar<Wide>(1, -2 * std::numbers::pi_v<Wide> * j / length);
    }
  }

  template <class Input>
  [[nodiscard]] std::complex<Wide> at(std::span<const Input> values, const Shape& frequency) const {
    std::vector<std::complex<Wide>> rows = sum_rows(values, roots_.size() - 1, frequency.back());
    for (std::size_t axis = roots_.size() - 1; axis-- > 0;)
      rows = sum_rows<std::complex<Wide>>(rows, axis, frequency[axis]);
    return rows[0];
  }

 private:
  template <class Input>
  [[nodiscard]] std::vector<std::complex<Wide>> sum_rows(std::span<const Input> values, std::size_t axis,
                                                         std::size_t frequency) const {
    const std::size_t length = roots_[axis].size();
    std::vector<std::complex<Wide>> sums(values.size() / length);
    for (std::size_t row = 0; row < sums.size(); ++row) {
      for (std::size_t j = 0, phase = 0; j < length; ++j) {
        sums[row] += std::complex<Wide>(values[row * length + j]) * roots_[axis][phase];
        phase += frequency;
        if (phase >= length) phase -= length;
      }
    }
    return sums;
  }

  std::vector<std::vector<std::complex<Wide>>> roots_;
};

template <class Input, class Real>
double sampled_error(std::span<const Input> array, const Shape& shape,
                     std::span<const std::complex<Real>> spectrum, const Shape& spectrum_shape) {
  constexpr int kSamples = 32;
  using Wide = std::conditional_t<std::is_same_v<Real, float>, double, long double>;
  const DirectSum<Wide> direct(shape);
  std::mt19937_64 engine;
  Wide squared_error = 0;
  for (int sample = 0; sample < kSamples; ++sample) {
    Shape frequency;
    std::int64_t place = 0;
    for (const std::int64_t extent : spectrum_shape)
      place = place * extent + frequency.emplace_back(engine() % extent);
    squared_error += std::norm(direct.at(array, frequency) - std::complex<Wide>(spectrum[place]));
  }
  // By Parseval's theorem, this is the mean square of the spectrum.
  Wide energy = 0;
  for (const Input& value : array) energy += std::norm(value);
  return static_cast<double>(std::sqrt(squared_error / kSamples / energy));
}

template <class Input>
double relative_error(const std::vector<Input>& got, const std::vector<Input>& wanted) {
  double squared_error = 0;
  double energy = 0;
  for (std::size_t i = 0; i < got.size(); ++i) {
    squared_error += std::norm(got[i] - wanted[i]);
    energy += std::norm(wanted[i]);
  }
  return std::sqrt(squared_error / energy);
}

template <class Input, class Real>
Measurement measure_as(const Context& context, const Trial& trial, std::int64_t batch) {
  constexpr bool kIsReal = std::is_same_v<Input, Real>;
  Shape shape = trial.shape;
  shape.insert(shape.begin(), batch);
  std::vector<std::int32_t> axes(trial.shape.size());
  std::iota(axes.begin(), axes.end(), 1);

  std::vector<Input> values(count_of(shape));
  std::mt19937_64 engine;
  for (Real& part : std::span(reinterpret_cast<Real*>(values.data()), values.size() * (kIsReal ? 1 : 2)))
    part = static_cast<Real>(static_cast<std::int64_t>(engine())) * Real(0x1p-63);

  const FftPlan forward(context, kIsReal ? GK_RFFT : GK_FFT, trial.dtype, shape, axes);
  const Buffer input(context, trial.dtype, shape);
  const Buffer spare(context, trial.dtype, shape);
  const Buffer output = forward.create_output();
  const auto transform = [&] { forward.execute(input, output); };
  Buffer::wrap(context, values.data(), shape).copy_to(input);
  forward.specialise();
  transform();
  Measurement result{.seconds = least_seconds(context, transform),
                     .floor_seconds = least_seconds(context, [&] { input.copy_to(spare); }),
                     .plan = forward.describe()};

  const Shape output_shape = output.shape();
  const Shape spectrum_shape(output_shape.begin() + 1, output_shape.end());
  std::vector<std::complex<Real>> spectra(count_of(output_shape));
  output.copy_to(Buffer::wrap(context, spectra.data(), output_shape));
  result.error =
      sampled_error<Input, Real>(std::span(values).last(count_of(trial.shape)), trial.shape,
                                 std::span(spectra).last(count_of(spectrum_shape)), spectrum_shape);

  // The inverse writes over the copy of the input, which must not pass for its result.
  std::vector<Input> returned(values.size());
  const Buffer on_host = Buffer::wrap(context, returned.data(), shape);
  on_host.copy_to(spare);
  FftPlan(context, kIsReal ? GK_IRFFT : GK_IFFT, output.dtype(), output_shape, axes, trial.shape)
      .execute(output, spare);
  spare.copy_to(on_host);
  result.round_trip_error = relative_error(returned, values);
  return result;
}

}  // namespace

std::int64_t Trial::bytes() const {
  return count_of(shape) * (dtype == GK_FLOAT32 ? 4 : (dtype == GK_COMPLEX64 ? 8 : 16));
}

Measurement measure(const Context& context, const Trial& trial, std::int64_t batch) {
  if (trial.dtype == GK_FLOAT32) return measure_as<float, float>(context, trial, batch);
  if (trial.dtype == GK_COMPLEX64) return measure_as<std::complex<float>, float>(context, trial, batch);
  return measure_as<std::complex<double>, double>(context, trial, batch);
}

}  // namespace gk::cli
