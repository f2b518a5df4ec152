#include "meshplan/core/workers.hpp"

#include <algorithm>
#include <utility>

namespace meshplan {

Workers::Workers(int threads) {
  constexpr int kMostThreads = 64;  // no batch has more items
  const int wanted = threads > 0 ? threads : static_cast<int>(std::thread::hardware_concurrency());
  for (int i = 1; i < std::min(wanted, kMostThreads); ++i) {
    threads_.emplace_back([this](const std::stop_token& stop) { serve(stop); });
  }
}

void Workers::for_each(std::size_t count, const std::function<void(std::size_t)>& item) {
  std::unique_lock lock(mutex_);
  item_ = &item;
  count_ = count;
  next_ = 0;
  lock.unlock();
  if (count > 1) changed_.notify_all();
  take_items();

  lock.lock();
  changed_.wait(lock, [&] { return busy_ == 0; });
  item_ = nullptr;
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void Workers::serve(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [&] { return item_ != nullptr && next_ < count_; })) {
    ++busy_;
    lock.unlock();
    take_items();
    lock.lock();
    if (--busy_ == 0) changed_.notify_all();
  }
}

void Workers::take_items() {
  for (std::size_t i = next_++; i < count_; i = next_++) {
    try {
      (*item_)(i);
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      failure_ = std::current_exception();
      next_ = count_;  // so that a cancelled call ends soon
    }
  }
}

}  // namespace meshplan
