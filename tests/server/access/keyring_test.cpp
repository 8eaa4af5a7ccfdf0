#include "server/access/keyring.h"

#include <atomic>
#include <future>
#include <latch>
#include <limits>

#include "storage/admin/storage.h"
#include "tests/storage/fixtures.h"

namespace benchd::server {
namespace {

using testing::HasSubstr;

class KeyringTest : public testing::Test {
 protected:
  v1::CreateTokenResponse create(const std::string& name, double lifetime_s = 3600) {
    v1::CreateTokenRequest request;
    request.set_name(name);
    request.set_role(v1::ROLE_ADMIN);
    request.set_lifetime_s(lifetime_s);
    return keyring.create({.name = "root"}, request);
  }

  v1::RedeemInviteRequest invited(const std::string& wish, const Caller& maker = {}) {
    v1::RedeemInviteRequest request;
    request.set_secret(keyring.invite(maker, {}).secret());
    request.set_name(wish);
    return request;
  }

  TemporaryDirectory directory;
  storage::Storage stored{directory / "state"};
  Keyring keyring{stored.tokens};
};

TEST_F(KeyringTest, ExpiryCutsACallThatIsOpen) {
  create("lasting");
  // On a loaded machine a brief token may expire before its first use.
  std::stop_token lapsed;
  for (int attempt = 1; !lapsed.stop_possible() && attempt < 30; ++attempt) {
    const std::string secret = create(std::to_string(attempt), 0.1 * attempt).secret();
    try {
      lapsed = keyring.authenticate(secret, "").lapsed;
    } catch (const Unauthenticated&) {
      continue;
    }
  }
  std::promise<void> cut;
  const std::stop_callback on_cut(lapsed, [&] { cut.set_value(); });
  EXPECT_EQ(cut.get_future().wait_for(std::chrono::seconds(60)), std::future_status::ready);
}

TEST_F(KeyringTest, OfManyWhoRedeemAnInviteAtOnceOneSucceeds) {
  const v1::RedeemInviteRequest request = invited("hub");
  constexpr int rivals = 8;
  std::latch ready(rivals);
  std::atomic<int> refused = 0;
  std::vector<std::jthread> threads(rivals);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      ready.arrive_and_wait();
      try {
        keyring.redeem(request);
      } catch (const Unauthenticated&) {
        ++refused;
      }
    });
  }
  threads.clear();
  EXPECT_EQ(refused, rivals - 1);
  EXPECT_EQ(keyring.list().tokens_size(), 1);
}

TEST_F(KeyringTest, ARevocationAndAUsedInviteOutliveARestart) {
  const v1::RedeemInviteRequest request = invited("hub");
  const std::string secret = keyring.redeem(request).secret();
  keyring.revoke("hub");
  Keyring restarted(stored.tokens);
  EXPECT_THROW(std::ignore = restarted.authenticate(secret, ""), Unauthenticated);
  EXPECT_THROW(restarted.redeem(request), Unauthenticated);
}

TEST_F(KeyringTest, AnInviteDiesWithTheTokenThatMadeIt) {
  const auto request = invited("back-door", keyring.authenticate(create("boss").secret(), ""));
  keyring.revoke("boss");
  EXPECT_THROW(keyring.redeem(request), Unauthenticated);
}

TEST_F(KeyringTest, OnlyAnAdminPassesOnAName) {
  create("ann-pc");
  EXPECT_THAT(error_from(ErrorKind::invalid_input, [&] { create("ann-pc"); }),
              HasSubstr("already"));
  keyring.revoke("ann-pc");
  EXPECT_EQ(keyring.redeem(invited("ann@pc")).token().name(), "ann-pc-2");
  const std::string successor = create("ann-pc").token().id();
  EXPECT_EQ(keyring.revoke("ann-pc").id(), successor);
}

TEST_F(KeyringTest, ANameCannotDrawOffTheRevocationOfAnId) {
  const std::string id = create("target").token().id();
  create(id);
  create(id.substr(0, 8));
  EXPECT_THAT(error_from(ErrorKind::invalid_input, [&] { keyring.revoke(id.substr(0, 8)); }),
              HasSubstr("several"));
  EXPECT_EQ(keyring.revoke(id).name(), "target");
}

TEST_F(KeyringTest, BadNamesAndLifetimesAreRefused) {
  for (const std::string name : {"", "ann@hub", "uid:0", "a b", "-x"}) {
    EXPECT_THAT(error_from(ErrorKind::invalid_input, [&] { create(name); }), HasSubstr("named"));
  }
  for (const double lifetime_s : {0.0, -1.0, 1e300, std::numeric_limits<double>::quiet_NaN()}) {
    EXPECT_THAT(error_from(ErrorKind::invalid_input, [&] { create("ann", lifetime_s); }),
                HasSubstr("lifetime"));
  }
}

}  // namespace
}  // namespace benchd::server
