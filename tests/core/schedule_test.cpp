// From graphs to statements and planned memory, with no back end.
#include <gtest/gtest.h>

#include <random>

#include "core/graph/rearrangements.hpp"
#include "core/schedule/lowering.hpp"
#include "core/schedule/memory_plan.hpp"
#include "core/schedule/partition.hpp"
#include "core/schedule/stencil.hpp"

namespace gk::program {
namespace {

class Scheduling : public testing::Test {
 protected:
  Value input(Extents shape, DType dtype = DType::complex64) {
    bindings_.inputs.push_back({make_layout(dtype, shape)});
    return graph.leaf(Node::Kind::input, bindings_.inputs.size() - 1, dtype, std::move(shape));
  }

  Value transform(Value value, fft::Kind kind = fft::Kind::fft) {
    return graph.transform(value, {.kind = kind, .axes = {-1}});
  }

  std::vector<Placement> placed(std::vector<Value> outputs, bool fuses = true) const {
    return partition(graph, outputs, fuses);
  }

  Lowered lowered(const std::vector<Value>& outputs, bool fuses = true) const {
    Bindings bindings = bindings_;
    for (const Value output : outputs)
      bindings.outputs.push_back({make_layout(graph[output].dtype, graph[output].shape)});
    return lower(graph, outputs, bindings, fuses);
  }

  Graph graph;  // NOLINT(misc-non-private-member-variables-in-classes,readability-identifier-naming)

 private:
  Bindings bindings_;
};

TEST_F(Scheduling, EqualNodesMergeAndOthersDoNot) {
  const Value x = input({4, 6});
  EXPECT_EQ(transform(x), transform(x));
  EXPECT_NE(transform(x), transform(x, fft::Kind::ifft));
  EXPECT_NE(transform(x), graph.transform(x, {.axes = {0}}));
  EXPECT_NE(transform(x), graph.transform(x, {.axes = {-1}, .norm = fft::Norm::ortho}));
  EXPECT_NE(graph.reduce(Reduction::sum, x, {0}), graph.reduce(Reduction::prod, x, {0}));
  EXPECT_NE(pad(graph, x, {1, 1}, {1, 1}, Edge::wrap), pad(graph, x, {1, 1}, {1, 1}, Edge::reflect));
  EXPECT_EQ(roll(graph, x, {1}, {2}), roll(graph, x, {-1}, {-4}));
  EXPECT_EQ(fftshift(graph, fftshift(graph, x, {0, 1}, false), {0, 1}, true), x);
}

TEST_F(Scheduling, PartitionLeavesOutWhatNoOutputNeeds) {
  const Value x = input({8});
  const Value unused = transform(x);
  EXPECT_FALSE(placed({graph.apply(Operation::exp, {x})})[unused].is_live);
}

TEST_F(Scheduling, PartitionLetsWorkFollowATransformOnlyWhereTheBackEndFuses) {
  const Value spectrum = transform(input({8}));
  const Value size = graph.apply(Operation::abs, {spectrum});
  EXPECT_EQ(placed({size})[size].follows, spectrum);
  EXPECT_TRUE(placed({size})[spectrum].is_absorbed);
  EXPECT_EQ(placed({size}, false)[size].follows, kNoValue);
  EXPECT_EQ(placed({size, spectrum})[size].follows, kNoValue);
}

TEST_F(Scheduling, PartitionDoesNotFollowATransformThatIsReadAtTwoPlaces) {
  const Value spectrum = transform(input({8}));
  const Value sum = graph.apply(Operation::add, {spectrum, roll(graph, spectrum, {0}, {1})});
  EXPECT_FALSE(placed({sum})[spectrum].is_absorbed);
}

TEST_F(Scheduling, PartitionStoresABroadcastValueOnlyIfItIsCostly) {
  const Value batch = input({64, 1 << 16});
  const Value x = input({1 << 16});
  for (const Operation operation : {Operation::exp, Operation::conj}) {
    const Value factor = graph.apply(operation, {x});
    EXPECT_EQ(placed({graph.apply(Operation::multiply, {batch, factor})})[factor].is_stored,
              operation == Operation::exp);
  }
}

TEST_F(Scheduling, LoweringPutsRollsInTheEndsOfATransform) {
  const Value centred = fftshift(graph, transform(fftshift(graph, input({9}), {0}, true)), {0}, false);
  const Lowered result = lowered({centred});
  ASSERT_EQ(result.statements.size(), 1);
  const auto& chain = std::get<Chain>(result.statements[0]);
  EXPECT_TRUE(chain.expressions[chain.links[0].load.expression].terms.back().access.is_shifted());
  EXPECT_TRUE(chain.expressions[chain.links[0].store.expression].destination->is_shifted());
}

TEST_F(Scheduling, LoweringChainsATransformToTheOneThatItReads) {
  const Value x = input({8});
  const Value filtered = transform(graph.apply(Operation::multiply, {transform(x), x}), fft::Kind::ifft);
  EXPECT_EQ(std::get<Chain>(lowered({filtered}).statements.at(0)).links.size(), 2);
  EXPECT_EQ(lowered({filtered}, false).statements.size(), 3);
}

TEST_F(Scheduling, LoweringFoldsInATransformOnlyAlongItsOwnAxes) {
  const Value spectrum = transform(input({300, 300}));
  const Lowered by_rows = lowered({graph.reduce(Reduction::sum, spectrum, {1})});
  ASSERT_EQ(by_rows.statements.size(), 1);
  EXPECT_EQ(std::get<Chain>(by_rows.statements[0]).links[0].store.rows, 300);
  EXPECT_EQ(lowered({graph.reduce(Reduction::sum, spectrum, {0})}).statements.size(), 2);
}

TEST_F(Scheduling, LoweringMergesMapsUnlessOneReadsAnothersNeighbours) {
  const Value a = graph.apply(Operation::exp, {input({8})});
  const Lowered together = lowered({a, graph.apply(Operation::negative, {a})});
  ASSERT_EQ(together.statements.size(), 1);
  EXPECT_EQ(std::get<Map>(together.statements[0]).expression.side_outputs.size(), 1);
  EXPECT_EQ(lowered({a, roll(graph, a, {0}, {1})}).statements.size(), 2);
}

TEST(MemoryPlan, ReusesWhatIsNoLongerNeeded) {
  const std::vector<Temporary> chain{{1024, 0, 1}, {1024, 1, 2}, {1024, 2, 3}, {1024, 3, 4}};
  EXPECT_EQ(plan_memory(chain).bytes, 2048);
}

TEST(MemoryPlan, PutsATemporaryWhereItsDonorWasAndKeepsThatFreeForIt) {
  const std::vector<Temporary> temporaries{{1024, 0, 1}, {512, 1, 2, 0}, {512, 2, 4, 1}, {1024, 4, 5}};
  EXPECT_EQ(plan_memory(temporaries).offsets, (Extents{0, 0, 0, 1024}));
}

TEST_F(Scheduling, WindowsThatOverlapAreAStencilAndOthersAreNot) {
  const Value x = input({7, 60});
  const Value weights = graph.broadcast(input({5}), {7, 10, 5});
  const auto stencil_with = [&](int64_t step) {
    const Value windows = graph.view(x, {7, 10, 5}, {along(3, 0), {0, {0, step, 1}}});
    const Value sums =
        graph.reduce(Reduction::sum, graph.apply(Operation::multiply, {windows, weights}), {2});
    return find_stencil(std::get<Reduce>(lowered({sums}).statements.at(0)));
  };
  const Stencil stencil = stencil_with(2).value();
  EXPECT_EQ(stencil.window, (Extents{1, 5}));
  EXPECT_EQ(stencil.steps, (Extents{1, 2}));
  EXPECT_EQ(stencil.staged.shape, (Extents{7, 23}));
  EXPECT_NE(stencil.staged.plain_read(), nullptr);
  EXPECT_FALSE(stencil_with(5));
}

TEST(MemoryPlan, NeverOverlapsTemporariesThatLiveAtOnce) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<Temporary> all(1 + random() % 20);
    for (Temporary& one : all) {
      const std::size_t first = random() % 12;
      one = {static_cast<int64_t>(1 + random() % 5000), first, first + random() % 4};
    }
    const MemoryPlan plan = plan_memory(all);
    for (std::size_t i = 0; i < all.size(); ++i) {
      EXPECT_EQ(plan.offsets[i] % kBlockAlignment, 0);
      EXPECT_LE(plan.offsets[i] + all[i].bytes, plan.bytes);
      for (std::size_t j = 0; j < i; ++j) {
        EXPECT_TRUE(all[i].last_step < all[j].first_step || all[j].last_step < all[i].first_step ||
                    plan.offsets[i] + all[i].bytes <= plan.offsets[j] ||
                    plan.offsets[j] + all[j].bytes <= plan.offsets[i]);
      }
    }
  }
}

}  // namespace
}  // namespace gk::program
