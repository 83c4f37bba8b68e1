// The planner of streamed calls, at sizes that no test could allocate.
#include "core/runtime/out_of_core/route.hpp"

#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "core/backend/cuda/fft/kernel_source.hpp"
#include "core/fft/passes/planner.hpp"
#include "tests/core/gpus.hpp"

namespace gk::out_of_core {
namespace {

using fft::Kind;

constexpr int64_t kGibibyte = int64_t{1} << 30;
constexpr Limits kLimits{2 * kGibibyte, 256 << 20};

Problem transform(Kind kind, DType dtype, const Extents& shape, const std::vector<int>& axes) {
  Problem problem;
  Graph& graph = problem.graph;
  const Value result =
      graph.transform(graph.leaf(Node::Kind::input, 0, dtype, shape), {.kind = kind, .axes = axes});
  problem.results = {result};
  problem.inputs = {{0, 0, make_layout(dtype, shape)}};
  problem.outputs = {{1, 0, graph[result].transform.output}};
  return problem;
}

struct Summary {
  std::size_t phases = 0;
  int64_t scratch = 0;
  int64_t shortest_run = kMaxBytes;  // In bytes.
};

Summary plan(const Problem& problem) {
  const Route route = plan_route(problem, kLimits).value();
  Summary summary{route.phases.size(),
                  std::accumulate(route.scratch.bytes.begin(), route.scratch.bytes.end(), int64_t{0})};
  for (const Phase& phase : route.phases) {
    EXPECT_LE(phase.peak_bytes, kLimits.bytes);
    for (const Slab& slab : phase.slabs) {
      for (const Place& place : slab.outputs) EXPECT_NE(place.array, 0) << "the input is written to";
      for (const Place& place : {slab.inputs[0], slab.outputs[0]}) {
        const LoopAxis row = loop_over(place.layout, staged(place.layout))[0];
        const int64_t run = (row.input_stride == 1 ? row.extent : 1) * size_of(place.layout.dtype);
        if (place.array != Place::kLiteral) summary.shortest_run = std::min(summary.shortest_run, run);
      }
    }
  }
  return summary;
}

TEST(Route, ABatchTakesOnePhaseAndAVolumeTwoInLongRunsWithNoScratch) {
  EXPECT_EQ(plan(transform(Kind::fft, DType::complex64, {1024, 1024, 2048}, {1, 2})).phases, 1U);
  Problem volume = transform(Kind::fft, DType::complex64, {1024, 1024, 2048}, {0, 1, 2});
  for (const Extents& strides : {volume.inputs[0].layout.strides, Extents{1, 1024, 1 << 20}}) {
    volume.inputs[0].layout.strides = strides;
    const Summary summary = plan(volume);
    EXPECT_EQ(summary.phases, 2U);
    EXPECT_EQ(summary.scratch, 0);
    EXPECT_GE(summary.shortest_run, 4096);
  }
}

TEST(Route, AnInverseRealVolumeNeedsOneColumnOfScratch) {
  const Summary summary = plan(transform(Kind::irfft, DType::complex64, {2048, 2048, 1025}, {0, 1, 2}));
  EXPECT_EQ(summary.phases, 2U);
  EXPECT_EQ(summary.scratch, 2048 * 2048 * 8);
}

TEST(Route, ALongLineTakesTwoPhasesOrWithALargePrimeFour) {
  constexpr int64_t kLength = int64_t{1} << 33;
  for (const Problem& line : {transform(Kind::fft, DType::complex64, {kLength}, {0}),
                              transform(Kind::rfft, DType::float32, {kLength}, {0}),
                              transform(Kind::irfft, DType::complex64, {kLength / 2 + 1}, {0})}) {
    const Summary summary = plan(line);
    EXPECT_EQ(summary.phases, 2U);
    EXPECT_LT(summary.scratch, 4 << 20);
  }
  constexpr int64_t kPrime = 2147483647;
  const Summary summary = plan(transform(Kind::fft, DType::complex64, {kPrime}, {0}));
  EXPECT_EQ(summary.phases, 4U);
  EXPECT_LT(summary.scratch, 4.2 * 8 * kPrime);
}

TEST(Route, TheSlabsOfALongLineShareTheirWorkWhetherOrNotItsLengthIsASquare) {
  for (const int64_t length : {int64_t{1} << 32, int64_t{1} << 33}) {
    const Route route = plan_route(transform(Kind::fft, DType::complex64, {length}, {0}), kLimits).value();
    for (const Phase& phase : route.phases) {
      EXPECT_GE(phase.slabs.size(), 16U);
      // The last may be shorter.
      EXPECT_LE(phase.works.size(), 2U) << length;
    }
  }
}

TEST(Route, ThereIsNoneWhereEvenTheRootOfALengthDoesNotFit) {
  EXPECT_FALSE(plan_route(transform(Kind::fft, DType::complex64, {kGibibyte}, {0}), {256 << 10, 32 << 10}));
}

TEST(Route, TheOverheadCoversWhatThePassesAskFor) {
  std::mt19937 random(1);
  for (int i = 0; i < 24; ++i) {
    const auto kind = static_cast<Kind>(1 + random() % 10);
    const int rank = 1 + i % 2;
    Extents shape{1 + static_cast<int64_t>(random() % 40)};
    for (int axis = 0; axis < rank; ++axis) {
      const int64_t scale = int64_t{1} << (3 + random() % (rank == 1 ? 19 : 10));
      shape.push_back(i % 4 < 2 ? scale * (3 + random() % 6) : scale + random() % scale);
    }
    const bool is_real = kind == Kind::rfft || kind >= Kind::ihfft;
    const Problem problem = transform(kind, is_real ? DType::float32 : DType::complex64, shape,
                                      rank == 1 ? std::vector{1} : std::vector{1, 2});
    const Layout& input = problem.inputs[0].layout;
    const Layout& output = problem.outputs[0].layout;
    const Limits limits{0, int64_t{1} << (16 + random() % 12)};
    const fft::PassPlan schedule = fft::plan_passes(fft::lower(problem.graph[1].transform, input, output),
                                                    fft::kGpus.at(random() % 4), limits.workspace);
    std::set<cuda::TableSpec> tables;
    for (const fft::Pass& pass : schedule.passes) {
      const std::vector<cuda::TableSpec> used = cuda::pass_source(pass, {}).tables[0];
      tables.insert(used.begin(), used.end());
    }
    int64_t bytes = schedule.scratch_bytes;
    for (const cuda::TableSpec& table : tables) {
      using Table = cuda::TableSpec::Kind;
      bytes += table.kind == Table::twiddles ? std::ssize(make_table(table, false))
                                             : 8 * (table.kind == Table::chirp ? table.size : table.count);
    }
    EXPECT_GE(overhead_of(problem.graph, problem.results, {{{input}}, {{output}}}, limits).total, bytes)
        << "kind " << static_cast<int>(kind) << " of " << to_string(shape);
  }
}

}  // namespace
}  // namespace gk::out_of_core
