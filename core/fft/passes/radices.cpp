#include "core/fft/passes/radices.hpp"

#include <algorithm>
#include <numeric>

#include "core/fft/factors.hpp"

namespace gk::fft {
namespace {

constexpr int kLargestComposite = 32;
constexpr int kMostFactors = 5;

void collect(int rest, int slots, const std::vector<int>& allowed, std::size_t from, const Radices& chosen,
             std::vector<Radices>& found) {
  if (slots == 0 && rest == 1) found.push_back(chosen);
  for (std::size_t i = from; i < allowed.size() && slots > 0; ++i) {
    if (rest % allowed[i] != 0) continue;
    // The radices fall, so no later one would be enough either.
    int64_t most = 1;
    for (int slot = 0; slot < slots; ++slot) most *= allowed[i];
    if (most < rest) return;
    Radices longer = chosen;
    longer.push_back(allowed[i]);
    collect(rest / allowed[i], slots - 1, allowed, i, longer, found);
  }
}

}  // namespace

std::vector<Radices> radix_sets(int length, bool is_double, int count) {
  if (length == 1) return {{1}};
  std::vector<int> allowed;
  for (int radix = largest_direct_prime(is_double); radix > 1; --radix) {
    if (length % radix == 0 && (radix <= kLargestComposite || largest_prime_factor(radix) == radix))
      allowed.push_back(radix);
  }
  std::vector<Radices> sets;
  for (int slots = 1; slots <= kMostFactors; ++slots) {
    std::vector<Radices> found;
    collect(length, slots, allowed, 0, {}, found);
    std::stable_sort(found.begin(), found.end(), [](const Radices& a, const Radices& b) {
      return std::accumulate(a.begin(), a.end(), 0) < std::accumulate(b.begin(), b.end(), 0);
    });
    const bool one_more = !sets.empty();
    found.resize(std::min<std::size_t>(found.size(), one_more ? (count + 1) / 2 : count));
    sets.insert(sets.end(), found.begin(), found.end());
    if (one_more) break;
  }
  return sets;
}

std::vector<Radices> radix_orders(const Radices& falling) {
  std::vector<Radices> orders;
  for (int i = 0; i < falling.size(); ++i) {
    if (i > 0 && falling[i] == falling[i - 1]) continue;
    Radices order = falling;
    std::rotate(order.begin(), order.begin() + i, order.begin() + i + 1);
    orders.push_back(order);
    if (order.size() > 2 && order[1] != order.back()) {
      std::reverse(order.begin() + 1, order.end());
      orders.push_back(order);
    }
  }
  return orders;
}

}  // namespace gk::fft
