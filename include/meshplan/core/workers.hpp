// A few threads that run the items of one batch after another. Which thread runs an item changes no result,
// since an item writes only to its own slot.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace meshplan {

class Workers {
 public:
  // The calling thread is one of them. 0 asks for one for each core.
  explicit Workers(int threads);

  // Calls `item` with 0 .. count - 1, and returns when all are done. If one throws, those not yet begun are
  // skipped, and this throws the same.
  void for_each(std::size_t count, const std::function<void(std::size_t)>& item);

 private:
  void serve(const std::stop_token& stop);
  void take_items();

  std::mutex mutex_;
  std::condition_variable_any changed_;
  const std::function<void(std::size_t)>* item_ = nullptr;  // null between batches
  std::size_t count_ = 0;
  std::atomic<std::size_t> next_ = 0;
  int busy_ = 0;
  std::exception_ptr failure_;
  std::vector<std::jthread> threads_;  // last, so that they stop before the rest goes
};

}  // namespace meshplan
