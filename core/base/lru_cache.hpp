// A bounded, thread-safe map that forgets what was used least recently.
#pragma once

#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

namespace gk {

template <class Key, class Value>
class LruCache {
 public:
  explicit LruCache(std::size_t capacity) : capacity_(capacity) {}

  /// `make` runs outside the lock, so slow entries are made side by side. If two threads make the same
  /// entry, both get the first.
  template <class Make>
  std::shared_ptr<Value> get(const Key& key, Make make) {
    {
      const std::lock_guard lock(mutex_);
      if (auto found = touch(key)) return found;
    }
    std::shared_ptr<Value> made = make();
    Entries evicted;  // Destroyed after the lock is released.
    const std::lock_guard lock(mutex_);
    if (auto found = touch(key)) return found;
    entries_.emplace_front(key, made);
    index_[key] = entries_.begin();
    if (entries_.size() > capacity_) {
      index_.erase(entries_.back().first);
      evicted.splice(evicted.end(), entries_, std::prev(entries_.end()));
    }
    return made;
  }

  [[nodiscard]] bool contains(const Key& key) {
    const std::lock_guard lock(mutex_);
    return index_.contains(key);
  }

  void clear() {
    Entries evicted;
    const std::lock_guard lock(mutex_);
    index_.clear();
    evicted.swap(entries_);
  }

 private:
  using Entries = std::list<std::pair<Key, std::shared_ptr<Value>>>;

  std::shared_ptr<Value> touch(const Key& key) {
    const auto found = index_.find(key);
    if (found == index_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found->second);
    return found->second->second;
  }

  std::size_t capacity_;
  std::mutex mutex_;
  Entries entries_;
  std::map<Key, typename Entries::iterator> index_;
};

}  // namespace gk
