#include "core/backend/cuda/pointwise/cuda_pointwise.hpp"

#include <algorithm>
#include <bit>

#include "core/backend/cuda/pointwise/cuda_stencil.hpp"
#include "core/backend/cuda/pointwise/expression_code.hpp"
#include "core/backend/cuda/pointwise/expression_source.hpp"
#include "kernels/common/arguments.cuh"

namespace gk::cuda {
namespace {

using program::Expression;

// A smaller map takes no longer than its launch, and so keeps to one form that suits any shape.
constexpr int64_t kFewestWorthShaping = 1 << 17;

/// Elements for a thread at once: enough loads in flight for a short expression, and not too much code for a
/// long.
int batch_for(const Expression& expression) {
  const std::size_t terms = expression.terms.size();
  int64_t bytes = 0;
  for (const program::Term& term : expression.terms)
    bytes += term.kind == program::Term::Kind::read ? size_of(term.dtype) : 0;
  return terms > 24 ? 2 : (terms > 6 || bytes > 4 ? 4 : 8);
}

/// The last of a call's template arguments.
std::string sizes(bool is_narrow, int batch) {
  return concat(is_narrow ? "int" : "Int64", ", ", kThreads, ", ", batch, ">");
}

/// An axis other than the last along which a large array runs, if there is one and both are long.
std::optional<std::size_t> crossing_axis(const Expression& expression) {
  constexpr int64_t kShortest = 24;
  const Extents& shape = expression.shape;
  if (shape.back() < kShortest || program::count_of(shape) < kFewestWorthShaping) return std::nullopt;
  for (const program::Access* access : expression.accesses()) {
    const Extents& strides = access->address.strides;
    if (access->array < 0 || std::abs(strides.back()) * size_of(access->dtype) < 32) continue;
    for (std::size_t axis = 0; axis + 1 < shape.size(); ++axis) {
      if (std::abs(strides[axis]) == 1 && shape[axis] >= kShortest) return axis;
    }
  }
  return std::nullopt;
}

/// How many neighbours a thread takes as one, so that its loads and stores are as wide as they can be.
int width_for(const Expression& expression) {
  constexpr int64_t kWidest = 16;
  constexpr int64_t kMostOperations = 20;
  int64_t width = 4;
  for (const program::Access* access : expression.accesses()) {
    if (access->array >= 0 && access->address.strides.back() != 0)
      width = std::min(width, kWidest / size_of(access->dtype));
  }
  const auto is_whole = [&](const program::Access* access) {
    return access->array < 0 || (!access->is_shifted() && access->address.strides.back() == 0) ||
           moves_whole(*access, static_cast<int>(width));
  };
  const bool suits = program::count_of(expression.shape) >= kFewestWorthShaping &&
                     expression.shape.back() % width == 0 &&
                     std::ranges::count(expression.terms, program::Term::Kind::operation,
                                        &program::Term::kind) <= kMostOperations &&
                     std::ranges::all_of(expression.accesses(), is_whole);
  return suits ? static_cast<int>(width) : 1;
}

int64_t power_of_two_from(int64_t n) {
  return static_cast<int64_t>(std::bit_ceil(static_cast<std::uint64_t>(n)));
}

/// Shares rows out so that the GPU is full and no thread has a long run of roundings.
kernels::ReduceArguments share_out(int64_t rows, int64_t length, bool rows_are_runs, bool may_cut) {
  constexpr int64_t kFewestPerThread = 16;
  constexpr int64_t kMostPerThread = 512;
  constexpr int64_t kEnoughBlocks = 4096;
  int64_t lanes = std::min<int64_t>(kThreads, power_of_two_from(ceil_div(length, kFewestPerThread / 2)));
  if (!rows_are_runs) lanes = std::min(lanes, kThreads / std::min<int64_t>(64, power_of_two_from(rows)));
  const int64_t blocks = ceil_div(rows, kThreads / lanes);
  const int64_t wanted = std::max(ceil_div(kEnoughBlocks, blocks), ceil_div(length, lanes * kMostPerThread));
  const int64_t parts = may_cut ? std::clamp<int64_t>(length / (lanes * 2 * kFewestPerThread), 1, wanted) : 1;
  return {nullptr, nullptr, rows, length, parts, lanes, rows_are_runs ? 1 : 0};
}

/// The launches that fold rows from the expression, or from states at `states` in scratch memory. Partial
/// states of their own go after `scratch_bytes`.
Launches fold_rows(const Device& device, const std::shared_ptr<const Kernel>& kernel, const Words& words,
                   const kernels::ReduceArguments& first, std::optional<int64_t> states,
                   int64_t scratch_bytes, int output) {
  using Arguments = kernels::ReduceArguments;
  Launches launches{{}, scratch_bytes};
  const auto add = [&](Arguments arguments, std::optional<int64_t> from, int array, int64_t offset) {
    const int64_t blocks = ceil_div(arguments.rows, kThreads / arguments.lanes) * arguments.parts;
    arguments.overlaps = should_overlap(*kernel, device.limits(), blocks) ? 1 : 0;
    std::vector<Words::Pointer> pointers{{offsetof(Arguments, output), array, offset}};
    if (from) pointers.push_back({offsetof(Arguments, partial_states), Blank::kScratch, *from});
    launches.list.emplace_back(words.launch(kernel, blocks, bytes_of(arguments), pointers)).overlaps =
        arguments.overlaps != 0;
  };
  if (first.parts == 1) {
    add(first, states, output, 0);
    return launches;
  }
  add(first, states, Blank::kScratch, scratch_bytes);
  add(share_out(first.rows, first.parts, true, false), scratch_bytes, output, 0);
  launches.scratch_bytes += first.rows * first.parts * kStateBytes;
  return launches;
}

std::string reduction_call(program::Reduction reduction, DType type) {
  return concat("reduce_rows<", fold_type(reduction, type), ", ", value_type(type), ", ");
}

constexpr int kReductionSharedBytes = kThreads * kStateBytes;

ExpressionKernel general_reduction(Device& device, KernelLibrary& library, const Expression& expression,
                                   program::Reduction reduction, int batch) {
  return general_kernel(device, library, expression,
                        {.task = kernels::general::Task::reduce,
                         .reduction = reduction,
                         .stored = gives_positions(reduction) ? DType::int64 : expression.dtype(),
                         .batch = batch},
                        kReductionSharedBytes);
}

/// For a scatter that adds many values to each of a few places.
std::optional<Launches> compile_tally(const Device& device, KernelLibrary& library,
                                      const Expression& expression) {
  constexpr int64_t kMostBytes = 32 << 10;
  constexpr int64_t kFewestForAPlace = 8;  // In each block.
  constexpr int64_t kBlocksForEach = 8;
  if (expression.scatter != program::Scatter::adds) return std::nullopt;
  const program::Access& destination = *expression.destination;
  const program::Interval range = range_of(destination.address, expression.shape);
  const int batch = batch_for(expression);
  const kernels::TallyArguments arguments{nullptr, program::count_of(expression.shape),
                                          range.most - range.least + 1};
  if (range.least != destination.address.offset || arguments.places > kMostBytes / size_of(destination.dtype))
    return std::nullopt;
  const int64_t blocks = std::min<int64_t>(
      kBlocksForEach * device.limits().multiprocessors,
      arguments.count / std::max<int64_t>(kFewestForAPlace * arguments.places, int64_t{kThreads} * batch));
  if (blocks < 2) return std::nullopt;
  Words words;
  const std::string lambda = expression_source("expression", expression, 1, words, Use::tallies);
  const std::string call = concat("tally_elements<", info(destination.dtype).kernel_type, ", ",
                                  sizes(is_narrow(expression), batch));
  const auto kernel =
      library.declare(kernel_text("tally", words, "TallyArguments", lambda, call),
                      {kThreads, static_cast<int>(arguments.places * size_of(destination.dtype))});
  const Words::Pointer output{offsetof(kernels::TallyArguments, output), destination.array,
                              range.least * size_of(destination.dtype)};
  return Launches{.list = {words.launch(kernel, blocks, bytes_of(arguments), {&output, 1})},
                  .method = "in shared memory first"};
}

}  // namespace

Launches compile_map(Device& device, KernelLibrary& library, const program::Map& map, Form form) {
  if (form == Form::general) {
    const kernels::MapArguments arguments{program::count_of(map.expression.shape)};
    const auto [kernel, words] =
        general_kernel(device, library, map.expression, {kernels::general::Task::map});
    return {{words.launch(kernel, ceil_div(arguments.count, kThreads), bytes_of(arguments))}};
  }
  if (std::optional<Launches> tally = compile_tally(device, library, map.expression))
    return *std::move(tally);
  Expression expression = map.expression;
  const int width = width_for(expression);
  const int batch = width == 1 ? batch_for(expression) : 1;
  kernels::MapArguments arguments{program::count_of(expression.shape) / width};
  int64_t blocks = ceil_div(arguments.count, kThreads * batch);
  const std::optional<std::size_t> crossing = crossing_axis(expression);
  if (crossing) {
    Extents priorities(expression.shape.size(), 2);
    priorities[*crossing] = 1;
    priorities.back() = 0;
    expression.sort_axes(0, priorities);
    arguments.rows = expression.shape.end()[-2];
    arguments.columns = expression.shape.back();
    blocks = arguments.count / (arguments.rows * arguments.columns) *
             ceil_div(arguments.rows, kernels::kMapTile) * ceil_div(arguments.columns, kernels::kMapTile);
  }
  Words words;
  const std::string lambda = expression_source("expression", expression, width, words);
  const std::string call = concat(crossing ? "map_tiles<" : concat("map_elements<", width, ", "),
                                  sizes(is_narrow(expression), batch));
  const auto kernel =
      library.declare(kernel_text("pointwise", words, "MapArguments", lambda, call), {kThreads});
  arguments.overlaps = should_overlap(*kernel, device.limits(), blocks) ? 1 : 0;
  Launch launch = words.launch(kernel, blocks, bytes_of(arguments));
  launch.overlaps = arguments.overlaps != 0;
  return {{std::move(launch)}};
}

Launches compile_reduction(Device& device, KernelLibrary& library, const program::Reduce& reduce, Form form) {
  const Expression& expression = reduce.expression;
  const std::optional<TiledStencil> stencil = tiled_stencil(reduce, device.limits());
  if (stencil && form == Form::specialised) return compile_stencil(library, reduce, *stencil);
  // The general form of a stencil joins in the same order.
  const kernels::ReduceArguments first =
      stencil ? kernels::ReduceArguments{nullptr, nullptr, reduce.rows, reduce.length, 1, 1}
              : share_out(reduce.rows, reduce.length, reduce.rows_are_runs, true);
  if (form == Form::general) {
    const auto [kernel, words] =
        general_reduction(device, library, expression, reduce.reduction, stencil ? 1 : batch_for(expression));
    return fold_rows(device, kernel, words, first, std::nullopt, 0, reduce.output);
  }
  const std::string call = reduction_call(reduce.reduction, expression.dtype()) +
                           sizes(is_narrow(expression), batch_for(expression));
  const auto [kernel, words] =
      specialised_kernel(library, &expression, "pointwise", "ReduceArguments", call, kReductionSharedBytes);
  return fold_rows(device, kernel, words, first, std::nullopt, 0, reduce.output);
}

Launches compile_joining(Device& device, KernelLibrary& library, const PartialFolds& folds, Form form) {
  constexpr int kBatch = 4;
  // The general kernel takes only its type from the expression.
  const auto [kernel, words] =
      form == Form::general
          ? general_reduction(device, library, folds.folded, folds.reduction, kBatch)
          : specialised_kernel(library, nullptr, "pointwise", "ReduceArguments",
                               reduction_call(folds.reduction, folds.folded.dtype()) + sizes(false, kBatch),
                               kReductionSharedBytes);
  return fold_rows(device, kernel, words, share_out(folds.rows, folds.length, true, true), folds.offset,
                   folds.offset + folds.rows * folds.length * kStateBytes, folds.folded.destination->array);
}

}  // namespace gk::cuda
