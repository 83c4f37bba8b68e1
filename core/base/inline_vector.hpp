// A vector of bounded size that never allocates, for searches that copy thousands of candidates.
#pragma once

#include <array>
#include <initializer_list>

namespace gk {

template <class T, int Capacity>
class InlineVector {
 public:
  InlineVector() = default;
  InlineVector(std::initializer_list<T> values) {
    for (const T& value : values) push_back(value);
  }

  void push_back(const T& value) { values_.at(size_++) = value; }

  [[nodiscard]] int size() const { return size_; }
  T& operator[](int i) { return values_[i]; }
  const T& operator[](int i) const { return values_[i]; }
  T& back() { return values_[size_ - 1]; }
  [[nodiscard]] const T& back() const { return values_[size_ - 1]; }
  T* begin() { return values_.data(); }
  T* end() { return values_.data() + size_; }
  [[nodiscard]] const T* begin() const { return values_.data(); }
  [[nodiscard]] const T* end() const { return values_.data() + size_; }

 private:
  std::array<T, Capacity> values_{};
  int size_ = 0;
};

}  // namespace gk
