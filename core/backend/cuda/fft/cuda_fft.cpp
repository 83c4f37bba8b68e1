#include "core/backend/cuda/fft/cuda_fft.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <limits>
#include <map>

#include "core/backend/cuda/fft/device_tables.hpp"
#include "core/backend/cuda/fft/general_pass.hpp"
#include "core/backend/cuda/fft/kernel_source.hpp"
#include "core/backend/cuda/pointwise/cuda_pointwise.hpp"
#include "core/platform/system.hpp"
#include "core/platform/threads.hpp"

namespace gk::cuda {
namespace {

using Arguments = kernels::PassArguments<kernels::kMaxLineAxes>;

Arguments arguments_of(const fft::Pass& pass) {
  const auto factor = [&](double value) {
    kernels::Factor result{value};
    if (!pass.request.is_double) result.narrow = static_cast<float>(value);
    return result;
  };
  Arguments arguments{};
  std::copy(pass.input.strides.begin(), pass.input.strides.end(), arguments.input_strides);
  std::copy(pass.input.extents.begin(), pass.input.extents.end(), arguments.input_extents);
  std::copy(pass.output.strides.begin(), pass.output.strides.end(), arguments.output_strides);
  if (pass.line_axes.size() > kernels::kMaxLineAxes) fail(Status::internal, "a pass has too many axes.");
  std::copy(pass.line_axes.begin(), pass.line_axes.end(), arguments.line_axes);
  arguments.line_count = pass.line_count();
  arguments.input_imaginary_sign = factor(pass.input.conjugate ? -1 : 1);
  arguments.output_real_scale = factor(pass.output.scale);
  arguments.output_imaginary_scale = factor(pass.output.conjugate ? -pass.output.scale : pass.output.scale);
  std::copy(pass.middle.strides.begin(), pass.middle.strides.end(), arguments.middle_strides);
  arguments.input_first = pass.input.operand.offset / size_of(pass.input.operand.dtype);
  arguments.output_first = pass.output.operand.offset / size_of(pass.output.operand.dtype);
  arguments.middle_real_scale = factor(pass.middle.scale);
  arguments.middle_imaginary_scale = factor(pass.middle.conjugate ? -pass.middle.scale : pass.middle.scale);
  arguments.middle_imaginary_sign = factor(pass.conjugates_after_turn ? -1 : 1);
  arguments.edge_weight = factor(pass.edge_weight);
  return arguments;
}

/// The pass's own arrays are `own`, and `all` adds those of the passes before it. Each use is listed.
std::optional<Succession> succession_in(const fft::Pass& last, const std::vector<int>& own,
                                        const std::vector<int>& all) {
  const Succession arrays{static_cast<int>(last.input.operand.slot),
                          static_cast<int>(last.output.operand.slot)};
  const bool only_there =
      std::ranges::count(own, arrays.read) == 1 && std::ranges::count(all, arrays.written) == 1;
  return only_there && last.could_work_in_place() ? std::optional(arrays) : std::nullopt;
}

BlockShape block_of(std::span<const fft::Pass> passes) {
  const fft::Tiling& first = passes[0].tiling;
  constexpr int kTicketBytes = 16;
  int shared_bytes = passes.size() > 1 ? kTicketBytes : (passes[0].folds() ? first.threads * kStateBytes : 0);
  for (const fft::Pass& pass : passes) shared_bytes = std::max(shared_bytes, pass.tiling.shared_bytes);
  return {first.threads, shared_bytes, first.blocks};
}

GeneralName general_name(bool is_double) { return {is_double ? "pass_double" : "pass_single", "pass"}; }

/// Planning takes a few milliseconds, and so does the first use of the general pass.
std::vector<fft::PassPlan> plan_while_loading(const Device& device, KernelLibrary& library,
                                              const program::Chain& chain, const fft::DeviceLimits& limits,
                                              fft::Variation variation) {
  std::vector<fft::PassPlan> plans;
  const GeneralName pass = general_name(chain.links[0].complex_type() == DType::complex128);
  const std::array<std::function<void()>, 2> jobs{
      [&] { plans = fft::plan_chain(chain.links, limits, device.workspace_limit(), variation); },
      [&] { library.general(pass, {kernels::kWarp}); }};
  const bool loads = library.specialising() != Specialising::always && !library.has_loaded(pass);
  platform::parallel_for(loads ? 2 : 1, platform::processor_count(),
                         [&](int64_t job, int /*worker*/) { jobs.at(job)(); });
  return plans;
}

int64_t row_blocks(const fft::Pass& pass) {
  return ceil_div(pass.row_lines(), pass.tiling.lines()) * pass.tiling.blocks;
}

int64_t tile_count(int64_t lines, int64_t tile_lines, const kernels::FoldArguments& fold) {
  return fold.row_tiles > 0 ? lines / fold.row_lines * fold.row_tiles : ceil_div(lines, tile_lines);
}

int64_t lines_in(const fft::Pass& pass, const fft::L2Blocking& blocking, int64_t piece) {
  return pass.line_count() / blocking.piece *
         std::min(blocking.piece, blocking.extent - piece * blocking.piece);
}

/// What follows the words in a kernel's argument.
struct Rest {
  std::vector<std::byte> bytes;
  std::vector<Words::Pointer> pointers;

  void add(std::span<const std::byte> more) { bytes.insert(bytes.end(), more.begin(), more.end()); }
};

class PassCompiler {
 public:
  PassCompiler(const std::shared_ptr<Device>& device, KernelLibrary& library, const fft::PassPlan& plan,
               const program::Chain& chain)
      : device_(device), library_(library), plan_(plan), chain_(chain) {
    std::size_t done = 0;
    for (const fft::L2Blocking& blocking : plan.blockings) {
      runs_.insert(runs_.end(), {{done, blocking.begin}, blocking});
      done = blocking.end;
    }
    runs_.push_back({done, plan.passes.size()});
    for (const fft::L2Blocking& run : runs_) {
      if (!run.leads.empty()) sources_[run.begin] = shared_source(passes_of(run), chain);
      for (std::size_t i = run.begin; i < run.end && run.leads.empty(); ++i)
        sources_[i] = pass_source(plan.passes[i], chain);
    }
    // The pieces of a transform that folds each have whole rows, or else there is just one row.
    for (const fft::Pass& pass : plan.passes) {
      if (pass.folds()) row_states_ = row_blocks(pass) + (pass.output.fusion.rows == 1 ? row_states_ : 0);
    }
  }

  Step run() {
    load();
    Step step;
    for (const auto& [first, source] : sources_)
      step.arrays.insert(step.arrays.end(), source.arrays.begin(), source.arrays.end());
    if (plan_.blockings.empty())
      step.succession = succession_in(plan_.passes.back(), sources_.rbegin()->second.arrays, step.arrays);
    int64_t points = 0;
    for (const fft::L2Blocking& run : runs_) {
      for (const fft::Pass& pass : passes_of(run))
        points += pass.request.points() * pass.line_count() * run.pieces();
    }
    adopt(step, Forms::make(device_, library_, has_same_bits(), points,
                            [&](Form form) { return launches_for(form); }));
    return step;
  }

 private:
  [[nodiscard]] std::span<const fft::Pass> passes_of(const fft::L2Blocking& run) const {
    return std::span(plan_.passes).subspan(run.begin, run.end - run.begin);
  }

  /// A measured plan has been compiled already.
  [[nodiscard]] bool has_same_bits() const {
    return library_.specialising() == Specialising::background && !chain_.measure &&
           std::ranges::all_of(chain_.expressions, [&](const program::Expression& expression) {
             return cuda::has_same_bits(expression, library_);
           });
  }

  Launches launches_for(Form form) {
    launches_ = {.scratch_bytes = plan_.scratch_bytes};
    states_taken_ = 0;
    for (const fft::L2Blocking& run : runs_) {
      if (form == Form::general) {
        add_general(run);
      } else {
        run.leads.empty() ? add_by_pieces(run) : add_at_once(run);
      }
    }
    if (row_states_ > 0) add_joining(form);
    for (const auto& entry : tables_) launches_.tables.push_back(entry.second);
    return std::move(launches_);
  }

  /// Makes the tables, side by side with any kernels that the first run must wait for.
  void load() {
    std::vector<std::function<void()>> jobs;
    const auto want = [&](const std::string& text, BlockShape shape) {
      if (!library_.specialises() || kernels_.contains(text)) return;
      const auto& kernel = kernels_[text] = library_.declare(text, shape);
      if (!has_same_bits()) jobs.emplace_back([kernel] { kernel->load(); });
    };
    for (const auto& [first, source] : sources_) {
      const auto passes = std::span(plan_.passes).subspan(first, source.tables.size());
      want(source.text, block_of(passes));
      if (passes.size() > 1) want(clear_source(), {kCopyThreads});
      for (std::size_t i = 0; i < passes.size(); ++i) {
        for (const TableSpec& spec : source.tables[i]) {
          if (const auto placed = tables_.try_emplace({spec, passes[i].request.is_double}); placed.second) {
            jobs.emplace_back([this, entry = placed.first] {
              entry->second = place_table(device_, library_, entry->first.first, entry->first.second);
            });
          }
        }
      }
    }
    platform::parallel_for(std::ssize(jobs), platform::processor_count(),
                           [&](int64_t job, int /*worker*/) { jobs[job](); });
  }

  [[nodiscard]] int64_t piece_step(const fft::Operand& operand) const {
    return operand.slot == fft::Slot::piece_scratch ? plan_.piece_scratch_bytes : operand.piece_bytes;
  }

  [[nodiscard]] int64_t elements_in_piece(const fft::Side& side) const {
    return piece_step(side.operand) / size_of(side.operand.dtype);
  }

  [[nodiscard]] Words::Pointer pointer_to(const fft::Operand& operand, std::size_t member, int64_t piece,
                                          int64_t places) const {
    if (operand.slot == fft::Slot::piece_scratch) piece %= places;
    const int64_t ring =
        operand.slot == fft::Slot::scratch ? plan_.ring_pieces * plan_.piece_scratch_bytes : 0;
    return {member, operand.is_scratch() ? Blank::kScratch : static_cast<int>(operand.slot),
            ring + operand.offset + piece * piece_step(operand)};
  }

  /// For the pass's arguments, which start at `first`. Pieces take turns at so many `places` in the ring.
  void add_pointers(std::vector<Words::Pointer>& pointers, const fft::Pass& pass, std::size_t first,
                    int64_t piece, int64_t places) const {
    const std::size_t input = first + offsetof(Arguments, input);
    const std::size_t output = first + offsetof(Arguments, output);
    if (!pass.input.fusion) pointers.push_back(pointer_to(pass.input.operand, input, piece, places));
    if (!pass.output.fusion) pointers.push_back(pointer_to(pass.output.operand, output, piece, places));
    if (pass.folds()) pointers.push_back({output, Blank::kScratch, plan_.scratch_bytes});
  }

  void add_pass(Rest& rest, const fft::Pass& pass, Arguments arguments, std::span<const TableSpec> tables,
                int64_t piece) {
    std::ranges::transform(tables, arguments.tables, [&](const TableSpec& spec) {
      return tables_.at({spec, pass.request.is_double}).get();
    });
    add_pointers(rest.pointers, pass, rest.bytes.size(), piece, fft::kBlockingStreams);
    rest.add(bytes_of(arguments).first(offsetof(Arguments, line_axes) +
                                       pass.line_axes.size() * sizeof(fft::LineAxis)));
  }

  kernels::FoldArguments take_states(const fft::Pass& pass) {
    if (!pass.folds()) return {};
    const fft::Fusion& store = pass.output.fusion;
    const int64_t first = states_taken_;
    if (store.rows == 1) states_taken_ += row_blocks(pass);
    return {pass.row_lines(), row_blocks(pass) / pass.tiling.blocks,
            store.row_bytes / size_of(pass.output.operand.dtype), row_states_, first};
  }

  Launch launch_of(std::size_t number, const fft::L2Blocking& run, int64_t piece) {
    const fft::Pass& pass = plan_.passes[number];
    const KernelSource& source = sources_.at(number);
    Arguments arguments = arguments_of(pass);
    arguments.line_count = lines_in(pass, run, piece);
    arguments.fold = take_states(pass);
    const int64_t blocks =
        tile_count(arguments.line_count, pass.tiling.lines(), arguments.fold) * pass.tiling.blocks;
    const std::shared_ptr<const Kernel>& kernel = kernels_.at(source.text);
    arguments.overlaps = run.pieces() == 1 && should_overlap(*kernel, device_->limits(), blocks) ? 1 : 0;
    Rest rest;
    add_pass(rest, pass, arguments, source.tables[0], piece);
    Launch launch = source.words.launch(kernel, blocks, rest.bytes, rest.pointers);
    launch.overlaps = arguments.overlaps != 0;
    return launch;
  }

  /// Passes outside any blocked batch are one of a single piece.
  void add_by_pieces(const fft::L2Blocking& run) {
    const std::size_t first = launches_.list.size();
    for (int64_t piece = 0; piece < run.pieces(); ++piece) {
      for (std::size_t number = run.begin; number < run.end; ++number)
        launches_.list.emplace_back(launch_of(number, run, piece)).route.stream =
            static_cast<int>(piece % fft::kBlockingStreams);
    }
    if (run.pieces() > 1) launches_.list[first].route.forks = launches_.list.back().route.joins = true;
  }

  /// The counts lie after the plan's own scratch memory.
  void add_at_once(const fft::L2Blocking& run) {
    using Tickets = kernels::TicketArguments<kernels::kMaxPassesAtOnce>;
    const std::span<const fft::Pass> passes = passes_of(run);
    const KernelSource& source = sources_.at(run.begin);
    const kernels::ClearArguments clear{nullptr, 1 + std::ssize(passes) * run.pieces()};
    const Words::Pointer counts{offsetof(Tickets, counts), Blank::kScratch, plan_.scratch_bytes};
    launches_.scratch_bytes = std::max<int64_t>(
        launches_.scratch_bytes, plan_.scratch_bytes + clear.count * int64_t{sizeof(unsigned)});
    launches_.list.emplace_back(Words().launch(kernels_.at(clear_source()), 1, bytes_of(clear), {&counts, 1}))
        .overlaps = should_overlap(*kernels_.at(clear_source()), device_->limits(), 1);

    Tickets tickets{.pieces = run.pieces()};
    for (std::size_t i = 0; i < passes.size(); ++i) {
      const fft::Pass& pass = passes[i];
      tickets.passes[i] = {pass.tile_count(),
                           run.leads[i],
                           lines_in(pass, run, run.pieces() - 1),
                           elements_in_piece(pass.input),
                           elements_in_piece(pass.output),
                           elements_in_piece(pass.middle)};
      tickets.round_tiles += pass.tile_count();
      tickets.first_round =
          std::min<int64_t>(tickets.first_round, -ceil_div(run.leads[i], pass.tile_count()));
      if (pass.output.operand.slot == fft::Slot::piece_scratch) tickets.ring_pieces = plan_.ring_pieces;
    }
    Rest rest{{}, {counts}};
    rest.add(bytes_of(tickets).first(offsetof(Tickets, passes) + passes.size() * sizeof tickets.passes[0]));
    for (std::size_t i = 0; i < passes.size(); ++i)
      add_pass(rest, passes[i], arguments_of(passes[i]), source.tables[i], 0);
    const int64_t blocks = (run.pieces() - tickets.first_round) * tickets.round_tiles;
    launches_.list.emplace_back(
        source.words.launch(kernels_.at(source.text), blocks, rest.bytes, rest.pointers));
  }

  /// A launch takes as many pieces as the ring of scratch memory allows.
  void add_general(const fft::L2Blocking& run) {
    using Rest = kernels::general::PassLaunch;
    // Blocks whose tiles are in the device's memory take turns with no more of it than this.
    const int64_t most_tile_bytes = std::min<int64_t>(256 << 20, device_->memory_limit() / 64);
    const std::size_t first = launches_.list.size();
    const std::span<const fft::Pass> passes = passes_of(run);
    const bool uses_ring = std::ranges::any_of(
        passes, [](const fft::Pass& pass) { return pass.output.operand.slot == fft::Slot::piece_scratch; });
    const int64_t together = uses_ring ? std::min(plan_.ring_pieces, run.pieces()) : run.pieces();
    launches_.list.resize(first + passes.size() * ceil_div(run.pieces(), together));
    for (std::size_t i = 0; i < passes.size(); ++i) {
      const fft::Pass& pass = passes[i];
      const fft::LineAxis pieces{.extent = together,
                                 .input_stride = elements_in_piece(pass.input),
                                 .output_stride = elements_in_piece(pass.output),
                                 .middle_stride = elements_in_piece(pass.middle)};
      const GeneralPass general =
          general_pass(pass, pieces, chain_, device_->limits(), [&](const TableSpec& spec) {
            Allocation& table = tables_[{spec, pass.request.is_double}];
            if (!table) table = place_table(device_, library_, spec, pass.request.is_double);
            return table.get();
          });
      const Words words = general.code.words(*device_, sizeof(kernels::general::GeneralPassArguments));
      const auto kernel = library_.general(general_name(pass.request.is_double), general.block);
      Rest rest{reinterpret_cast<const kernels::general::PassDescription*>(
          launches_.tables.emplace_back(device_->upload_code(general.bytes())).get())};
      Arguments arguments = arguments_of(pass);
      arguments.fold = take_states(pass);
      rest.shape = general.shape;
      std::copy_n(general.description.line_axes, kernels::general::kLineAxesAtHand, arguments.line_axes);
      // A quick load compares positions in 32 bits.
      const bool loads_quickly = general.description.steps[0].quick != kernels::general::QuickChain::none;
      const int64_t endless = loads_quickly ? std::numeric_limits<int>::max() : kMaxBytes;
      for (kernels::Int64& extent : arguments.input_extents)
        extent = pass.input.padded ? std::min<int64_t>(extent, endless) : endless;
      for (int64_t piece = 0; piece < run.pieces(); piece += together) {
        const int64_t last = std::min(piece + together, run.pieces()) - 1;
        std::memcpy(static_cast<void*>(&rest.pass), &arguments, sizeof rest.pass);
        rest.pass.input_first += piece * pieces.input_stride;
        rest.pass.output_first += piece * pieces.output_stride;
        rest.middle_first = piece * pieces.middle_stride;
        rest.pass.line_count = (last - piece) * pass.line_count() + lines_in(pass, run, last);
        std::vector<Words::Pointer> pointers;
        add_pointers(pointers, pass, offsetof(Rest, pass), piece, together);
        int64_t blocks = rest.tile_count =
            tile_count(rest.pass.line_count, general.shape.lines, arguments.fold);
        if (general.tile_bytes > 0) {
          blocks = std::clamp<int64_t>(most_tile_bytes / general.tile_bytes, 1,
                                       std::min<int64_t>(blocks, device_->limits().multiprocessors));
          launches_.spare_bytes = std::max(launches_.spare_bytes, blocks * general.tile_bytes);
          pointers.push_back({offsetof(Rest, tiles), Blank::kSpare});
        }
        launches_.list[first + piece / together * passes.size() + i] =
            words.launch(kernel, blocks, bytes_of(rest), pointers);
      }
    }
  }

  /// The states lie after the plan's own scratch memory.
  void add_joining(Form form) {
    const fft::Fusion& store = plan_.passes.back().output.fusion;
    const Launches joining = compile_joining(*device_, library_,
                                             {*chain_.reduction, chain_.expressions[store.expression],
                                              plan_.scratch_bytes, store.rows, row_states_},
                                             form);
    launches_.list.insert(launches_.list.end(), joining.list.begin(), joining.list.end());
    launches_.scratch_bytes = std::max(launches_.scratch_bytes, joining.scratch_bytes);
  }

  const std::shared_ptr<Device>& device_;
  KernelLibrary& library_;
  const fft::PassPlan& plan_;
  const program::Chain& chain_;
  std::vector<fft::L2Blocking> runs_;            // They cover the passes.
  std::map<std::size_t, KernelSource> sources_;  // By their first pass.
  std::map<std::string, std::shared_ptr<const Kernel>> kernels_;
  std::map<std::pair<TableSpec, bool>, Allocation> tables_;  // With whether each is in double precision.
  Launches launches_;
  int64_t row_states_ = 0;
  int64_t states_taken_ = 0;
};

}  // namespace

Step compile_passes(const std::shared_ptr<Device>& device, KernelLibrary& library, const fft::PassPlan& plan,
                    const program::Chain& chain) {
  return PassCompiler(device, library, plan, chain).run();
}

bool fits(const Step& step) { return static_cast<const Forms&>(*step.routine).fits(); }

void run_alone(Device& device, const Step& step, std::vector<std::byte*> arrays) {
  const Allocation scratch = step.scratch_bytes > 0 ? device.allocate(step.scratch_bytes) : nullptr;
  arrays.push_back(scratch.get());
  step.routine->run(arrays);
}

std::vector<Step> compile_chain(const std::shared_ptr<Device>& device, KernelLibrary& library,
                                const program::Chain& chain, const program::ArrayNames& names,
                                fft::Variation variation) {
  const fft::Names words{
      [&](fft::Slot slot) { return slot < fft::Slot::input ? "scratch" : names(static_cast<int>(slot)); },
      [&](int number, bool is_stored) {
        const program::Expression& expression = chain.expressions[number];
        std::string text = describe(expression, names);
        if (!is_stored) return text;
        const bool folds = chain.reduction && number == chain.links.back().store.expression;
        return concat(text, " -> ", folds ? concat(name_of(*chain.reduction), " -> ") : "",
                      names(expression.destination->array));
      }};
  for (fft::DeviceLimits limits = device->limits();; limits.largest_cluster /= 2) {
    std::vector<fft::PassPlan> schedules = plan_while_loading(*device, library, chain, limits, variation);
    std::erase_if(schedules, [](const fft::PassPlan& schedule) { return schedule.passes.empty(); });
    std::vector<Step> steps(schedules.size());
    std::atomic<bool> all_fit = true;
    platform::parallel_for(std::ssize(steps), platform::processor_count(), [&](int64_t i, int /*worker*/) {
      steps[i] = compile_passes(device, library, schedules[i], chain);
      steps[i].description = describe(schedules[i], words);
      if (!fits(steps[i])) all_fit = false;
    });
    if (all_fit) return steps;
  }
}

}  // namespace gk::cuda
