#include "core/backend/cuda/pointwise/cuda_ordering.hpp"

#include <bit>
#include <utility>

#include "core/backend/cuda/pointwise/expression_code.hpp"
#include "core/backend/cuda/pointwise/expression_source.hpp"
#include "core/schedule/memory_plan.hpp"
#include "kernels/common/arguments.cuh"

namespace gk::cuda {
namespace {

using kernels::general::Task;

/// The logarithm of the threads that it takes for `count` things, of one each, within a block.
int64_t bits_for(int64_t count) {
  return std::bit_width(static_cast<std::uint64_t>(std::min<int64_t>(count, kThreads) - 1));
}

template <class Arguments>
void add_launch(Launches& launches, const Device& device, const ExpressionKernel& with, int64_t blocks,
                Arguments arguments, std::span<const Words::Pointer> pointers) {
  arguments.overlaps = should_overlap(*with.kernel, device.limits(), blocks) ? 1 : 0;
  launches.list.emplace_back(with.words.launch(with.kernel, blocks, bytes_of(arguments), pointers)).overlaps =
      arguments.overlaps != 0;
}

Words::Pointer at_member(std::size_t member, Words::Pointer place) {
  return {member, place.array, place.offset};
}

/// A place in the launches' scratch memory, or for a general kernel in their spare memory.
Words::Pointer set_aside(Launches& launches, Form form, int64_t bytes) {
  const bool is_spare = form == Form::general;
  int64_t& used = is_spare ? launches.spare_bytes : launches.scratch_bytes;
  return {0, is_spare ? Blank::kSpare : Blank::kScratch,
          std::exchange(used, used + round_up(bytes, program::kBlockAlignment))};
}

/// A round of the radix sort takes about half as long again as one of the merge sort.
bool suits_radix(const program::Sort& sort) {
  const int64_t pieces = ceil_div(sort.length, int64_t{kThreads} * kernels::kSortedEach);
  const auto merges = static_cast<int64_t>(std::bit_width(static_cast<std::uint64_t>(pieces - 1)));
  return 2 * merges > 3 * size_of(sort.expression.dtype()) + 2;
}

Launches compile_radix_sort(const Device& device, KernelLibrary& library, const program::Sort& sort) {
  using Arguments = kernels::RadixArguments;
  using kernels::RadixPhase;
  constexpr int kResident = 3;
  const program::Expression& expression = sort.expression;
  const int64_t count = program::count_of(expression.shape);
  const int64_t rows = count / sort.length;
  const int64_t key_bytes = size_of(expression.dtype());
  const int64_t index_bytes = is_narrow(expression) ? 4 : 8;
  const int64_t position_bytes = sort.gives_positions ? index_bytes : 0;
  const int64_t tile = int64_t{kThreads} * kernels::keys_held(std::max(key_bytes, position_bytes));
  Arguments arguments{.length = sort.length, .tiles = ceil_div(sort.length, tile)};
  // RadixRound::Shared, with a little to spare.
  const int64_t shared_bytes =
      tile * (key_bytes + position_bytes) + kThreads * (2 * index_bytes + 4 * kThreads / fft::kWarp);
  const std::string call =
      concat("sort_by_byte<", value_type(expression.dtype()), index_bytes == 4 ? ", int, " : ", Int64, ",
             sort.gives_positions, ", ", kThreads, ">");
  const ExpressionKernel kernel = specialised_kernel(library, &expression, "radix_sort", "RadixArguments",
                                                     call, static_cast<int>(shared_bytes), kResident);

  // Rounds write to two sides in turn, and the last to side 0, for which the output has room.
  Launches launches{.method = "by radix"};
  const auto reserve = [&](int64_t bytes) { return set_aside(launches, Form::specialised, bytes); };
  const Words::Pointer output{0, sort.output};
  const std::array keys{sort.gives_positions ? reserve(count * key_bytes) : output,
                        reserve(count * key_bytes)};
  const std::array positions{output, reserve(count * position_bytes)};
  const Words::Pointer counts = reserve(rows * kThreads * (arguments.tiles + 1) * index_bytes);
  for (; arguments.byte < key_bytes; ++arguments.byte) {
    const auto side = static_cast<std::size_t>(key_bytes - 1 - arguments.byte) % 2;
    std::vector pointers{at_member(offsetof(Arguments, counts), counts),
                         at_member(offsetof(Arguments, positions), positions.at(1 - side)),
                         at_member(offsetof(Arguments, sorted_keys), keys.at(side)),
                         at_member(offsetof(Arguments, sorted_positions), positions.at(side))};
    if (arguments.byte > 0) pointers.push_back(at_member(offsetof(Arguments, keys), keys.at(1 - side)));
    for (const RadixPhase phase : {RadixPhase::count, RadixPhase::add_up, RadixPhase::move}) {
      arguments.phase = phase;
      add_launch(launches, device, kernel, rows * (phase == RadixPhase::add_up ? kThreads : arguments.tiles),
                 arguments, pointers);
    }
  }
  return launches;
}

}  // namespace

Launches compile_scan(Device& device, KernelLibrary& library, const program::Scan& scan, Form form) {
  using Arguments = kernels::ScanArguments;
  constexpr int64_t kBlocksForEach = 8;
  constexpr int64_t kMostNeighbours = 64;
  const program::Expression& expression = scan.expression;
  const DType type = expression.dtype();
  Arguments arguments{.rows = program::count_of(expression.shape) / scan.length,
                      .length = scan.length,
                      .inner = scan.inner,
                      .lane_bits = bits_for(ceil_div(scan.length, kernels::kScannedEach))};
  if (scan.inner > 1) {
    arguments.lane_bits = std::min<int64_t>(
        arguments.lane_bits, bits_for(kThreads) - bits_for(std::min(scan.inner, kMostNeighbours)));
  }
  const int64_t blocks = ceil_div(arguments.rows, kThreads >> arguments.lane_bits);
  const int64_t tile = int64_t{kernels::kScannedEach} << arguments.lane_bits;
  // Parts cost a second reading, which is worth it only where the rows leave most of the GPU idle.
  const int64_t room = kBlocksForEach * device.limits().multiprocessors / blocks;
  arguments.part_length = round_up(ceil_div(scan.length, room < 4 ? 1 : room), tile);
  arguments.parts = ceil_div(scan.length, arguments.part_length);

  const std::string call = concat("scan_rows<", fold_type(scan.reduction, type), ", ", value_type(type), ", ",
                                  is_narrow(expression) ? "int" : "Int64", ", ", kThreads, ", ",
                                  scan.inner == 1 && arguments.lane_bits == bits_for(kThreads), ">");
  // The general kernel works on every integer as a wide one.
  const int64_t bytes =
      size_of(form == Form::general && program::kind_of(type) < program::kReal ? DType::int64 : type);
  const auto shared_bytes = static_cast<int>(bytes) * kThreads * (kernels::kScannedEach + 3);
  const ExpressionKernel kernel =
      form == Form::general
          ? general_kernel(device, library, expression,
                           {.task = Task::scan, .reduction = scan.reduction, .stored = type}, shared_bytes)
          : specialised_kernel(library, &expression, "scan", "ScanArguments", call, shared_bytes);
  Launches launches;
  std::vector<Words::Pointer> pointers{{offsetof(Arguments, output), scan.output}};
  if (arguments.parts > 1) {
    launches.scratch_bytes = arguments.rows * arguments.parts * bytes;
    pointers.push_back({offsetof(Arguments, totals), Blank::kScratch});
  }
  for (arguments.only_totals = arguments.parts > 1 ? 1 : 0; arguments.only_totals >= 0;
       --arguments.only_totals)
    add_launch(launches, device, kernel, blocks * arguments.parts, arguments, pointers);
  return launches;
}

/// The general kernel sorts positions by keys of 64 bits, in spare memory, and then takes any values in that
/// order.
Launches compile_sort(Device& device, KernelLibrary& library, const program::Sort& sort, Form form) {
  using Arguments = kernels::SortArguments;
  constexpr int kTile = kThreads * kernels::kSortedEach;
  const program::Expression& expression = sort.expression;
  const int64_t count = program::count_of(expression.shape);
  const bool is_general = form == Form::general;
  if (!is_general && suits_radix(sort)) return compile_radix_sort(device, library, sort);
  const bool has_positions = sort.gives_positions || is_general;
  const int64_t key_bytes = is_general ? 8 : size_of(expression.dtype());
  const int64_t index_bytes = is_narrow(expression) && !is_general ? 4 : 8;
  const int64_t position_bytes = has_positions ? index_bytes : 0;
  const int64_t pieces = ceil_div(sort.length, kTile);
  Arguments arguments{.rows = count / sort.length,
                      .length = sort.length,
                      .lane_bits = bits_for(ceil_div(sort.length, kernels::kSortedEach))};
  const std::string types =
      concat("<", value_type(expression.dtype()), index_bytes == 4 ? ", int, " : ", Int64, ",
             sort.gives_positions, ", ", kThreads, ">");
  const auto kernel_for = [&](Task task) {
    const int shared_bytes = static_cast<int>(key_bytes + position_bytes) * kTile;
    if (is_general)
      return general_kernel(device, library, expression, {task}, task == Task::take ? 0 : shared_bytes);
    return specialised_kernel(library, task == Task::sort ? &expression : nullptr, "sort", "SortArguments",
                              (task == Task::sort ? "sort_tiles" : "merge_runs") + types, shared_bytes);
  };

  // Rounds write to two sides in turn, and the last to side 0, for which the output has room.
  Launches launches;
  const auto reserve = [&](int64_t bytes) {
    return pieces > 1 ? set_aside(launches, form, bytes) : Words::Pointer{0, sort.output};
  };
  const bool takes_values = is_general && !sort.gives_positions;
  const Words::Pointer output =
      takes_values ? set_aside(launches, form, count * position_bytes) : Words::Pointer{0, sort.output};
  const std::array keys{has_positions ? reserve(count * key_bytes) : output, reserve(count * key_bytes)};
  const std::array positions{output, reserve(count * position_bytes)};
  const Words::Pointer splits = reserve(arguments.rows * pieces * index_bytes);
  const auto pointers_to = [&](std::size_t side) {
    return std::array{at_member(offsetof(Arguments, keys), keys.at(1 - side)),
                      at_member(offsetof(Arguments, positions), positions.at(1 - side)),
                      at_member(offsetof(Arguments, sorted_keys), keys.at(side)),
                      at_member(offsetof(Arguments, sorted_positions), positions.at(side)),
                      at_member(offsetof(Arguments, splits), splits)};
  };

  auto rounds = static_cast<std::size_t>(std::bit_width(static_cast<std::uint64_t>(pieces - 1)));
  arguments.is_last = rounds == 0 ? 1 : 0;
  add_launch(launches, device, kernel_for(Task::sort),
             ceil_div(arguments.rows, kThreads >> arguments.lane_bits) * pieces, arguments,
             pointers_to(rounds % 2));
  const ExpressionKernel merging = rounds > 0 ? kernel_for(Task::merge) : ExpressionKernel{};
  for (arguments.run = kTile; rounds-- > 0; arguments.run *= 2) {
    arguments.is_last = rounds == 0 ? 1 : 0;
    for (const int only_splits : {1, 0}) {
      arguments.only_splits = only_splits;
      add_launch(launches, device, merging,
                 ceil_div(arguments.rows * pieces, only_splits == 1 ? kThreads : 1), arguments,
                 pointers_to(rounds % 2));
    }
  }
  if (takes_values) {
    using Take = kernels::general::TakeArguments;
    const auto [kernel, words] = kernel_for(Task::take);
    const std::array<Words::Pointer, 2> pointers{
        {{offsetof(Take, positions), output.array, output.offset}, {offsetof(Take, output), sort.output}}};
    launches.list.push_back(words.launch(kernel, ceil_div(count, kThreads),
                                         bytes_of(Take{nullptr, nullptr, count, sort.length}), pointers));
  }
  return launches;
}

}  // namespace gk::cuda
