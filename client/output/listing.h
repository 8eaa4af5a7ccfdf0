#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace benchd::client {

// Items fetched a page at a time, so that any number can be printed in bounded memory.
template <typename Item>
class Listing {
 public:
  struct Page {
    std::vector<Item> items;
    std::string next_token;
  };
  using Fetch = std::function<Page(const std::string& token, std::uint32_t size)>;

  // A limit of 0 means all. The first page is fetched at once, so that a refusal precedes output.
  Listing(Fetch fetch, std::uint64_t limit)
      : fetch_(std::move(fetch)),
        limit_(limit == 0 ? std::numeric_limits<std::uint64_t>::max() : limit),
        first_(fetch_("", page_size(limit_))) {}
  explicit Listing(std::vector<Item> items)
      : limit_(items.size()), first_{.items = std::move(items)} {}

  // A second pass sees the same items as the first, whatever has been stored in between.
  void for_each_page(const std::function<void(std::span<const Item>)>& visit) {
    std::uint64_t count = 0;
    Page later;
    for (const Page* page = &first_;; page = &later) {
      const std::uint64_t taken = std::min<std::uint64_t>(page->items.size(), limit_ - count);
      if (taken > 0) {
        visit(std::span(page->items).first(taken));
      }
      count += taken;
      if (count == limit_ || page->next_token.empty()) {
        cut_short_ = cut_short_.value_or(!page->next_token.empty());
        break;
      }
      later = fetch_(page->next_token, page_size(limit_ - count));
    }
    limit_ = count;
  }

  void for_each(const std::function<void(const Item&)>& visit) {
    for_each_page([&](std::span<const Item> page) { std::ranges::for_each(page, visit); });
  }

  // These two are known after a pass.
  [[nodiscard]] std::uint64_t count() const { return limit_; }
  [[nodiscard]] bool cut_short() const { return cut_short_.value_or(false); }

 private:
  static std::uint32_t page_size(std::uint64_t wanted) {
    return static_cast<std::uint32_t>(std::min<std::uint64_t>(wanted, 500));
  }

  Fetch fetch_;
  std::uint64_t limit_;
  Page first_;
  std::optional<bool> cut_short_;
};

}  // namespace benchd::client
