// Finds the pitch of a tone, on the GPU if there is one.
#include <algorithm>
#include <cmath>
#include <gk/gk.hpp>
#include <iostream>

int main() try {
  // One second of the note A.
  constexpr int kSamples = 96000;
  std::vector<double> tone(kSamples);
  for (int i = 0; i < kSamples; ++i) tone[i] = std::sin(2 * std::acos(-1.0) * 440 * i / kSamples);
  std::vector<std::complex<double>> spectrum(kSamples / 2 + 1);

  const gk::Context context;
  const gk::FftPlan plan(context, GK_RFFT, GK_FLOAT64, {kSamples}, {0});
  plan.execute(gk::Buffer::wrap(context, tone.data(), {kSamples}),
               gk::Buffer::wrap(context, spectrum.data(), {kSamples / 2 + 1}));

  const auto peak = std::max_element(spectrum.begin(), spectrum.end(),
                                     [](auto a, auto b) { return std::abs(a) < std::abs(b); });
  std::cout << peak - spectrum.begin() << " Hz, on " << context.device() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
