#pragma once

#include <condition_variable>
#include <list>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <unordered_map>

#include "server/access/caller.h"
#include "storage/admin/token_store.h"

namespace benchd::server {

// Shows that one holds a token, to the server of one invite, without giving the token away.
std::string token_proof(const std::string& secret_hash, const std::string& invite_secret);

// The daemon's tokens and invites, for use from any thread. Checking a token touches no disk.
class Keyring {
 public:
  explicit Keyring(storage::TokenStore& store);

  // Throws Unauthenticated unless the secret is that of a live token.
  [[nodiscard]] Caller authenticate(std::string_view secret, std::string_view on_behalf_of) const;

  v1::CreateTokenResponse create(const Caller& maker, const v1::CreateTokenRequest& request);
  // A token that can only read, for a maker of any role. It does not outlast the maker's own,
  // nor this run of the daemon unless it is `stored`.
  v1::CreateTokenResponse lend(const Caller& maker, const std::string& name_wish, double lifetime_s,
                               bool stored);
  [[nodiscard]] v1::ListTokensResponse list() const;
  v1::Token revoke(const std::string& name_or_id);
  v1::Token resume(const std::string& name_or_id);

  // For the holder of any token or invite that was ever given, so that they can be told its fate.
  [[nodiscard]] v1::ProveServerResponse prove(const v1::ProveServerRequest& request,
                                              const std::string& certificate) const;

  // Lacks its endpoint.
  v1::Invite invite(const Caller& maker, const v1::CreateInviteRequest& request);
  v1::RedeemInviteResponse redeem(const v1::RedeemInviteRequest& request);

 private:
  struct Key {
    v1::Token token;
    std::stop_source lapse;
  };

  // These need the mutex.
  v1::CreateTokenResponse issue(v1::Token token, const std::string& invite_hash,
                                bool stored = true);
  void remember(const storage::StoredToken& stored);
  [[nodiscard]] bool is_in_use(const std::string& name) const;
  void require_free(const std::string& name) const;
  [[nodiscard]] std::string unused_name(const std::string& wish) const;
  Key& find(const std::string& name_or_id);
  Key* find_replaced(const v1::RedeemInviteRequest& request);
  void mark_revoked(Key& key);

  void cut_expired(const std::stop_token& stop);

  storage::TokenStore& store_;
  mutable std::mutex mutex_;
  std::list<Key> keys_;
  std::unordered_map<std::string, const Key*> by_hash_;
  std::condition_variable_any key_added_;
  std::jthread expiry_thread_;
};

}  // namespace benchd::server
