#include "compat/fftw/small_transform.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <numeric>

#include "compat/fftw/real_to_real.hpp"

namespace gk::compat::fftw {
namespace {

struct InOrder {
  std::size_t operator[](std::size_t i) const { return i; }
};

/// The batch's, and then the transform's.
Dimensions dimensions_of(const Problem& problem) {
  Dimensions all = problem.batch;
  all.insert(all.end(), problem.axes.begin(), problem.axes.end());
  return all;
}

/// The sums of one offset along each dimension, in C order.
template <class Offset>
std::vector<std::int32_t> places_in(const Dimensions& dimensions, Offset offset) {
  std::vector<std::int32_t> places{0};
  for (std::size_t d = 0; d < dimensions.size(); ++d) {
    std::vector<std::int32_t> next;
    for (const std::int32_t start : places) {
      for (std::int64_t j = 0; j < dimensions[d].length; ++j)
        next.push_back(static_cast<std::int32_t>(start + offset(d, j)));
    }
    places = std::move(next);
  }
  return places;
}

std::vector<std::int32_t> given_places(const Dimensions& dimensions, bool is_input) {
  return places_in(dimensions, [&](std::size_t d, std::int64_t j) {
    return j * (is_input ? dimensions[d].input_stride : dimensions[d].output_stride);
  });
}

/// In dense lines along `axis`. A half spectrum has the values of a half-complex line: the real parts of
/// frequencies 0 to n / 2, and then the imaginary parts that are not zero, last first.
std::vector<std::int32_t> places_in_lines(const Dimensions& dimensions, std::size_t axis, bool is_spectrum) {
  const std::int64_t n = dimensions[axis].length;
  Shape strides(dimensions.size());
  std::int64_t stride = is_spectrum ? 2 * (n / 2 + 1) : n;
  for (std::size_t d = dimensions.size(); d-- > 0;) {
    if (d != axis) strides[d] = std::exchange(stride, stride * dimensions[d].length);
  }
  return places_in(dimensions, [&](std::size_t d, std::int64_t j) {
    if (d != axis) return j * strides[d];
    return !is_spectrum ? j : 2 * j <= n ? 2 * j : 2 * (n - j) + 1;
  });
}

}  // namespace

SmallTransform::Copy::Copy(Places from, Places to) : from_(std::move(from)), to_(std::move(to)) {
  for (std::int32_t i = 0; i < std::ssize(from_); ++i) {
    reads_in_order_ = reads_in_order_ && from_[i] == i;
    writes_in_order_ = writes_in_order_ && to_[i] == i;
  }
}

template <class T>
inline void SmallTransform::Copy::run(const T* source, T* target) const {
  const std::size_t count = from_.size();
  const auto copy = [&](auto from, auto to) {
#pragma GCC unroll 8
    for (std::size_t i = 0; i < count; ++i) target[to[i]] = source[from[i]];
  };
  const InOrder in_order{};
  if (reads_in_order_ && writes_in_order_) return void(std::copy_n(source, count, target));
  if (reads_in_order_) return copy(in_order, to_.data());
  writes_in_order_ ? copy(from_.data(), in_order) : copy(from_.data(), to_.data());
}

std::unique_ptr<SmallTransform> SmallTransform::make(const Context& context, const Problem& problem,
                                                     const std::vector<int>& kinds) {
  constexpr std::int64_t kMostElements = 1 << 15;
  // No place then leaves 32 bits.
  constexpr std::int64_t kWidestStride = std::numeric_limits<std::int32_t>::max() / kMostElements;
  if (!problem.split && (kinds.empty() || is_one_cosine_or_sine(kinds))) return nullptr;
  std::int64_t elements = 1;
  for (const auto [length, from, to] : dimensions_of(problem)) {
    if (length == 0 || length > kMostElements / elements) return nullptr;
    if (std::min(from, to) < -kWidestStride || std::max(from, to) > kWidestStride) return nullptr;
    elements *= length;
  }
  return std::make_unique<SmallTransform>(context, problem, kinds);
}

SmallTransform::SmallTransform(const Context& context, const Problem& problem, const std::vector<int>& kinds)
    : is_single_(problem.precision == GK_FLOAT32) {
  std::int64_t elements = 1;
  for (const Dimension& dimension : dimensions_of(problem)) elements *= dimension.length;
  // An odd number of cache lines keeps the two arrays out of each other's sets.
  const std::size_t lines =
      ((elements * (is_single_ ? 8 : 16) + LineMatrix::kSlack) / sizeof(CacheLine) + 1) | 1U;
  memory_.resize(2 * lines);
  before_ = memory_.data();
  after_ = before_ + lines;
  const auto suits_a_matrix = [&](int kind, const Dimension& axis) {
    return LineMatrix::suits(kind, axis.length, elements / axis.length);
  };
  if (problem.split) {
    plan_split(context, problem);
  } else if (std::equal(kinds.begin(), kinds.end(), problem.axes.begin(), suits_a_matrix)) {
    plan_by_matrices(problem, kinds);
  } else {
    plan_by_axes(context, problem, kinds);
  }
}

/// The batch starts as the last dimensions, and each matrix moves its axis behind them.
void SmallTransform::plan_by_matrices(const Problem& problem, const std::vector<int>& kinds) {
  Dimensions turned = problem.axes;
  turned.insert(turned.end(), problem.batch.begin(), problem.batch.end());
  Places given = given_places(turned, true);
  Places own(given.size());
  std::iota(own.begin(), own.end(), 0);
  for (std::size_t i = 0; i < kinds.size(); ++i) {
    const std::int64_t n = problem.axes[i].length;
    matrices_.emplace_back(kinds[i], n, std::ssize(own) / n, is_single_);
  }
  ends_[0] = {std::move(given), own};
  ends_[2] = {std::move(own), given_places(dimensions_of(problem), false)};
}

void SmallTransform::add_step(const Context& context, const Problem& problem) {
  Transform transform(context, problem);
  std::vector<Buffer> buffers = transform.wrap({before_, nullptr, after_, nullptr}, GK_MEMORY_HOST);
  steps_.push_back({{}, std::move(transform), std::move(buffers)});
}

/// The same problem on dense arrays of complex numbers.
void SmallTransform::plan_split(const Context& context, const Problem& problem) {
  Problem joined = problem;
  joined.split = false;
  for (const bool is_input : {true, false}) {
    Dimensions dimensions = dimensions_of(problem);
    if (problem.kind == (is_input ? GK_IRFFT : GK_RFFT))
      dimensions.back().length = dimensions.back().length / 2 + 1;
    std::int64_t stride = 1;
    for (std::size_t d = dimensions.size(); d-- > 0; stride *= dimensions[d].length) {
      Dimension& dense = d < joined.batch.size() ? joined.batch[d] : joined.axes[d - joined.batch.size()];
      (is_input ? dense.input_stride : dense.output_stride) = stride;
    }
    const Places given = given_places(dimensions, is_input);
    const std::int32_t parts = problem.kind == (is_input ? GK_RFFT : GK_IRFFT) ? 1 : 2;
    for (std::int32_t part = 0; part < parts; ++part) {
      Places own(given.size());
      for (std::int32_t i = 0; i < std::ssize(own); ++i) own[i] = parts * i + part;
      ends_[is_input ? part : 2 + part] = is_input ? Copy(given, own) : Copy(own, given);
    }
  }
  add_step(context, joined);
}

/// The copy before each axis's step makes its lines contiguous.
void SmallTransform::plan_by_axes(const Context& context, const Problem& problem,
                                  const std::vector<int>& kinds) {
  const Dimensions dimensions = dimensions_of(problem);
  Places places = given_places(dimensions, true);
  for (std::size_t i = kinds.size(); i-- > 0;) {
    const int kind = kinds[i];
    const std::size_t axis = problem.batch.size() + i;
    const std::int64_t n = dimensions[axis].length;
    const std::int64_t lines = std::ssize(places) / n;
    const bool gives_spectrum = kind == kR2hc || kind == kDht;
    Problem step{kind == kHc2r ? GK_IRFFT : GK_RFFT, problem.precision, {{n, 1, 1}}};
    if (lines > 1) step.batch = {{lines, kind == kHc2r ? n / 2 + 1 : n, gives_spectrum ? n / 2 + 1 : n}};
    step.options.threads = 1;
    if (kind >= kRedft00) set_cosine_or_sine(step, kind);
    add_step(context, step);
    if (kind == kDht) steps_.back().hartley_reals = lines * 2 * (n / 2 + 1);
    Copy& copy = steps_.size() == 1 ? ends_[0] : steps_.back().from_last;
    copy = Copy(std::move(places), places_in_lines(dimensions, axis, kind == kHc2r));
    places = places_in_lines(dimensions, axis, gives_spectrum);
  }
  ends_[2] = {std::move(places), given_places(dimensions, false)};
}

void SmallTransform::execute(const Addresses& addresses) {
  for (std::size_t i = 0; i < addresses.size(); ++i) {
    if (addresses[i] == nullptr && !ends_[i].empty()) reject("the input or the output is null.");
  }
  is_single_ ? execute_as<float>(addresses) : execute_as<double>(addresses);
}

template <class T>
void SmallTransform::execute_as(const Addresses& addresses) {
  T* before = reinterpret_cast<T*>(before_);
  T* after = reinterpret_cast<T*>(after_);
  ends_[0].run(static_cast<const T*>(addresses[0]), before);
  if (!ends_[1].empty()) ends_[1].run(static_cast<const T*>(addresses[1]), before);
  for (std::size_t i = 0; i < matrices_.size(); ++i) {
    if (i > 0) std::swap(before, after);
    matrices_[i].apply(before, after);
  }
  for (const Step& step : steps_) {
    if (!step.from_last.empty()) step.from_last.run(after, before);
    step.transform.execute(step.buffers);
    for (std::int64_t i = 0; i < step.hartley_reals; i += 2) {
      const T real = after[i];
      const T imaginary = after[i + 1];
      after[i] = real - imaginary;
      after[i + 1] = real + imaginary;
    }
  }
  ends_[2].run(after, static_cast<T*>(addresses[2]));
  if (!ends_[3].empty()) ends_[3].run(after, static_cast<T*>(addresses[3]));
}

}  // namespace gk::compat::fftw
