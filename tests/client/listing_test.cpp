#include "client/output/listing.h"

#include <gmock/gmock.h>

namespace benchd::client {
namespace {

using testing::ElementsAre;

// Counts from 0 to below `stored`, in pages of at most two.
Listing<int> numbers(const int& stored, std::uint64_t limit) {
  return {[&stored](const std::string& token, std::uint32_t size) {
            Listing<int>::Page page;
            int next = token.empty() ? 0 : std::stoi(token);
            while (next < stored && page.items.size() < std::min(size, 2U)) {
              page.items.push_back(next++);
            }
            page.next_token = next < stored ? std::to_string(next) : "";
            return page;
          },
          limit};
}

std::vector<int> one_pass(Listing<int>& listing) {
  std::vector<int> seen;
  listing.for_each([&](int item) { seen.push_back(item); });
  return seen;
}

TEST(Listing, ALimitStopsItAndIsReportedOnlyIfMoreRemain) {
  const int stored = 5;
  Listing<int> some = numbers(stored, 3);
  EXPECT_THAT(one_pass(some), ElementsAre(0, 1, 2));
  EXPECT_TRUE(some.cut_short());
  Listing<int> exactly_all = numbers(stored, 5);
  EXPECT_EQ(one_pass(exactly_all).size(), 5);
  EXPECT_FALSE(exactly_all.cut_short());
}

TEST(Listing, ASecondPassIgnoresWhatWasStoredSinceTheFirst) {
  int stored = 3;
  Listing<int> all = numbers(stored, 0);
  EXPECT_THAT(one_pass(all), ElementsAre(0, 1, 2));
  stored = 9;
  Listing<int> afresh = numbers(stored, 0);
  EXPECT_EQ(one_pass(afresh).size(), 9);
  EXPECT_THAT(one_pass(all), ElementsAre(0, 1, 2));
  EXPECT_FALSE(all.cut_short());
}

}  // namespace
}  // namespace benchd::client
