// A launch that has been worked out beforehand, but for the addresses and scalars of a call.
#pragma once

#include "core/backend/cuda/jit/kernel_library.hpp"

namespace gk::cuda {

/// A word of an argument that each call fills in.
struct Blank {
  static constexpr int kScratch = -1;
  static constexpr int kSpare = -2;  // Memory that only the general form needs.

  std::size_t word = 0;
  int array = 0;
  int64_t bytes = 0;  // Of a scalar that is copied; or 0, and the array's address is added to the word.
};

struct Launch {
  /// A blocked batch has its pieces on side streams, between a launch that forks and one that joins.
  struct Route {
    int stream = 0;
    bool forks = false;
    bool joins = false;
  };

  std::shared_ptr<const Kernel> kernel;
  int64_t blocks = 0;
  Extents words;
  std::vector<Blank> blanks;
  bool overlaps = false;  // See Kernel::launch().
  Route route;
  Allocation code;  // Of its expressions, if it is general and they are too long for its argument.

  /// Writes the argument of a call, whose last array is its scratch memory. Any spare memory is before that.
  void fill(Addresses arrays, int64_t* argument) const;
};

enum class Form { general, specialised };

/// One form of some work.
struct Launches {
  std::vector<Launch> list;
  int64_t scratch_bytes = 0;
  int64_t spare_bytes = 0;
  std::vector<Allocation> tables;  // That the launches point to.
  std::string method;  // For the description, if it is not the usual one for its kind of statement.
};

/// Whether a launch should overlap the one before it. See kernels::await_earlier_kernels().
bool should_overlap(const Kernel& kernel, const fft::DeviceLimits& limits, int64_t blocks);

/// The front of a kernel's argument. No value in it is part of the kernel's text.
class Words {
 public:
  /// Each returns the number of its first word.
  std::size_t add(std::span<const int64_t> values);
  std::size_t add_address(int array, int64_t byte_offset);
  std::size_t add_scalar(int array, int64_t bytes);

  /// For a general kernel, whose argument has that size whatever is in it.
  void fix_size(std::size_t bytes, Allocation code);

  /// Declares `Arguments` as these words and then the struct `rest`.
  [[nodiscard]] std::string declaration(std::string_view rest) const;

  /// Where an address goes in `rest`.
  struct Pointer {
    std::size_t member;  // Its offset in bytes.
    int array;
    int64_t offset = 0;
  };

  [[nodiscard]] Launch launch(std::shared_ptr<const Kernel> kernel, int64_t blocks,
                              std::span<const std::byte> rest, std::span<const Pointer> pointers = {}) const;

 private:
  Extents values_;
  std::vector<Blank> blanks_;
  std::size_t fixed_words_ = 0;
  Allocation code_;
};

/// A kernel that works out an expression, in either form.
struct ExpressionKernel {
  std::shared_ptr<const Kernel> kernel;
  Words words;
};

template <class T>
std::span<const std::byte> bytes_of(const T& value) {
  return std::as_bytes(std::span(&value, 1));
}

}  // namespace gk::cuda
