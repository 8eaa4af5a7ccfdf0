#include "server/access/keyring.h"

#include <algorithm>
#include <cctype>
#include <set>

#include "common/remote/proof.h"
#include "server/base/clock.h"
#include "storage/files/digest.h"

namespace benchd::server {
namespace {

using google::protobuf::Timestamp;
using google::protobuf::util::TimeUtil;

constexpr std::size_t max_token_name_bytes = 64;
constexpr int max_token_nodes = 1000;
constexpr std::size_t max_node_pattern_bytes = 255;
constexpr double default_invite_lifetime_s = 3600;
constexpr double max_lifetime_s = 100 * 365 * 86400.0;

bool has_expired(const v1::Token& token) {
  return token.has_expires_at() && token.expires_at() <= timestamp_now();
}

bool is_live(const v1::Token& token) { return !token.has_revoked_at() && !has_expired(token); }

std::string to_the_second(const Timestamp& moment) {
  return TimeUtil::ToString(TimeUtil::SecondsToTimestamp(moment.seconds()));
}

bool fits_token_name(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '.' || letter == '_' ||
         letter == '-';
}

void check_token_name(const std::string& name) {
  if (name.empty() || name.size() > max_token_name_bytes || name.starts_with('-') ||
      !std::ranges::all_of(name, fits_token_name)) {
    fail(ErrorKind::invalid_input,
         "a token cannot be named '{:.80}': a name is 1 to {} letters, digits, '.', '_' or '-', "
         "and does not start with '-'",
         name, max_token_name_bytes);
  }
}

// Leaves room for a number at the end.
std::string token_name_from(const std::string& wish) {
  std::string name = wish.substr(0, max_token_name_bytes - 8);
  std::ranges::replace_if(name, std::not_fn(fits_token_name), '-');
  name.erase(0, name.find_first_not_of('-'));
  return name.empty() ? "guest" : name;
}

v1::Token draft_token(const Caller& maker, const std::string& name, v1::Role role) {
  if (role != v1::ROLE_READ && role != v1::ROLE_SUBMIT && role != v1::ROLE_ADMIN) {
    fail(ErrorKind::invalid_input, "a token's role must be read, submit or admin");
  }
  v1::Token token;
  token.set_name(name);
  token.set_role(role);
  token.set_created_by(maker.name);
  return token;
}

Timestamp expiry_after(double lifetime_s) {
  const bool in_range = lifetime_s > 0 && lifetime_s <= max_lifetime_s;
  if (!in_range) {
    fail(ErrorKind::invalid_input, "a lifetime must be above 0 and at most 100 years");
  }
  return timestamp_now() +
         TimeUtil::MicrosecondsToDuration(static_cast<std::int64_t>(lifetime_s * 1e6));
}

}  // namespace

std::string token_proof(const std::string& secret_hash, const std::string& invite_secret) {
  return storage::sha256(secret_hash + invite_secret);
}

Keyring::Keyring(storage::TokenStore& store) : store_(store) {
  for (const storage::StoredToken& stored : store_.all()) {
    remember(stored);
  }
  expiry_thread_ = std::jthread([this](const std::stop_token& stop) { cut_expired(stop); });
}

Caller Keyring::authenticate(std::string_view secret, std::string_view on_behalf_of) const {
  const std::string hash = storage::sha256(secret);
  std::unique_lock lock(mutex_);
  const auto found = by_hash_.find(hash);
  if (found == by_hash_.end()) {
    throw Unauthenticated("the token is not one of this server's");
  }
  const Key key = *found->second;
  lock.unlock();

  const v1::Token& token = key.token;
  if (token.has_revoked_at()) {
    throw Unauthenticated(fmt::format("the token '{}' was revoked at {}", token.name(),
                                      to_the_second(token.revoked_at())));
  }
  // One that was cut stays expired though the clock be set back.
  if (has_expired(token) || key.lapse.stop_requested()) {
    throw Unauthenticated(fmt::format("the token '{}' expired at {}", token.name(),
                                      to_the_second(token.expires_at())));
  }
  if (token.suspended()) {
    throw Unauthenticated(fmt::format(
        "the token '{0}' is suspended, since the daemon was restored from a backup; its "
        "administrator lets it in with 'benchctl token resume {0}'",
        token.name()));
  }
  return {.name = token_caller_name(token.name(), on_behalf_of),
          .role = token.role(),
          .token_id = token.id(),
          .nodes = {token.nodes().begin(), token.nodes().end()},
          .lapsed = key.lapse.get_token()};
}

v1::CreateTokenResponse Keyring::create(const Caller& maker,
                                        const v1::CreateTokenRequest& request) {
  check_token_name(request.name());
  v1::Token token = draft_token(maker, request.name(), request.role());
  if (request.has_lifetime_s()) {
    *token.mutable_expires_at() = expiry_after(request.lifetime_s());
  }
  if (request.nodes_size() > max_token_nodes ||
      std::ranges::any_of(request.nodes(), [](const std::string& pattern) {
        return pattern.empty() || pattern.size() > max_node_pattern_bytes;
      })) {
    fail(ErrorKind::invalid_input, "a token may name up to {} nodes, each in 1 to {} bytes",
         max_token_nodes, max_node_pattern_bytes);
  }
  *token.mutable_nodes() = request.nodes();
  const std::scoped_lock lock(mutex_);
  require_free(token.name());
  return issue(std::move(token), "");
}

v1::CreateTokenResponse Keyring::lend(const Caller& maker, const std::string& name_wish,
                                      double lifetime_s, bool stored) {
  const std::scoped_lock lock(mutex_);
  v1::Token token = draft_token(maker, unused_name(name_wish), v1::ROLE_READ);
  *token.mutable_expires_at() = expiry_after(lifetime_s);
  if (!maker.token_id.empty()) {
    const v1::Token& parent = find(maker.token_id).token;
    if (!is_live(parent) || !parent.parent_id().empty()) {
      fail(ErrorKind::denied, "the token '{}' cannot make another", parent.name());
    }
    token.set_parent_id(parent.id());
    if (parent.has_expires_at()) {
      *token.mutable_expires_at() = std::min(token.expires_at(), parent.expires_at());
    }
  }
  return issue(std::move(token), "", stored);
}

v1::ListTokensResponse Keyring::list() const {
  v1::ListTokensResponse response;
  const std::scoped_lock lock(mutex_);
  for (const Key& key : keys_) {
    *response.add_tokens() = key.token;
  }
  return response;
}

v1::Token Keyring::revoke(const std::string& name_or_id) {
  std::unique_lock lock(mutex_);
  Key& key = find(name_or_id);
  mark_revoked(key);
  v1::Token token = key.token;
  // The transports' callbacks run here, and must not hold up other callers.
  lock.unlock();
  key.lapse.request_stop();
  const v1::ListTokensResponse all = list();
  for (const v1::Token& other : all.tokens()) {
    if (other.parent_id() == token.id() && is_live(other)) {
      revoke(other.id());
    }
  }
  return token;
}

v1::Token Keyring::resume(const std::string& name_or_id) {
  const std::scoped_lock lock(mutex_);
  Key& key = find(name_or_id);
  if (!is_live(key.token)) {
    fail(ErrorKind::invalid_input, "the token '{}' has been revoked or has expired",
         key.token.name());
  }
  v1::Token token = key.token;
  token.clear_suspended();
  store_.update(token);
  key.token = token;
  return token;
}

v1::ProveServerResponse Keyring::prove(const v1::ProveServerRequest& request,
                                       const std::string& certificate) const {
  std::vector<std::string> hashes = store_.invite_hashes();
  std::unique_lock lock(mutex_);
  for (const auto& [hash, key] : by_hash_) {
    hashes.push_back(hash);
  }
  lock.unlock();
  for (const std::string& hash : hashes) {
    if (remote::is_challenge_for(hash, request)) {
      return remote::answer(hash, request, certificate);
    }
  }
  throw Unauthenticated("the token or invite is not one of this server's");
}

v1::Invite Keyring::invite(const Caller& maker, const v1::CreateInviteRequest& request) {
  v1::Token offer =
      draft_token(maker, request.name(),
                  request.role() == v1::ROLE_UNSPECIFIED ? v1::ROLE_SUBMIT : request.role());
  *offer.mutable_expires_at() =
      expiry_after(request.has_lifetime_s() ? request.lifetime_s() : default_invite_lifetime_s);
  if (!offer.name().empty()) {
    check_token_name(offer.name());
    const std::scoped_lock lock(mutex_);
    require_free(offer.name());
  }
  v1::Invite made;
  made.set_secret(storage::random_id());
  made.set_moved(request.moved());
  *made.mutable_expires_at() = offer.expires_at();
  store_.add_invite(
      {.secret_hash = storage::sha256(made.secret()), .offer = offer, .maker_id = maker.token_id});
  return made;
}

v1::RedeemInviteResponse Keyring::redeem(const v1::RedeemInviteRequest& request) {
  const std::string hash = storage::sha256(request.secret());
  // Held from the check to the write, so of two who come at once the second finds it used.
  std::unique_lock lock(mutex_);
  const auto offered = store_.find_invite(hash);
  if (!offered) {
    throw Unauthenticated("the invite is not one of this server's");
  }
  if (offered->used) {
    throw Unauthenticated("the invite has already been used; 'benchctl invite' makes another");
  }
  v1::Token token = offered->offer;
  if (has_expired(token)) {
    throw Unauthenticated(fmt::format("the invite expired at {}; 'benchctl invite' makes another",
                                      to_the_second(token.expires_at())));
  }
  if (!offered->maker_id.empty() && !is_live(find(offered->maker_id).token)) {
    throw Unauthenticated("the token that made the invite has been revoked or has expired");
  }
  token.clear_expires_at();
  std::string replaced_id;
  if (Key* replaced = find_replaced(request)) {
    mark_revoked(*replaced);
    replaced_id = replaced->token.id();
    if (token.name().empty()) {
      token.set_name(replaced->token.name());
    }
  }
  if (token.name().empty() || is_in_use(token.name())) {
    token.set_name(unused_name(token.name().empty() ? request.name() : token.name()));
  }
  const v1::CreateTokenResponse issued = issue(std::move(token), hash);
  lock.unlock();
  if (!replaced_id.empty()) {
    revoke(replaced_id);  // cuts its calls, and ends the tokens that it lent
  }
  v1::RedeemInviteResponse response;
  *response.mutable_token() = issued.token();
  response.set_secret(issued.secret());
  return response;
}

v1::CreateTokenResponse Keyring::issue(v1::Token token, const std::string& invite_hash,
                                       bool stored) {
  token.set_id(storage::random_id());
  *token.mutable_created_at() = timestamp_now();
  v1::CreateTokenResponse response;
  *response.mutable_token() = token;
  response.set_secret("benchd_" + storage::random_id() + storage::random_id());
  const storage::StoredToken issued{std::move(token), storage::sha256(response.secret())};
  if (stored) {
    store_.add(issued, invite_hash);
  }
  remember(issued);
  key_added_.notify_one();
  return response;
}

void Keyring::remember(const storage::StoredToken& stored) {
  keys_.push_back({.token = stored.token});
  by_hash_[stored.secret_hash] = &keys_.back();
}

bool Keyring::is_in_use(const std::string& name) const {
  return std::ranges::any_of(
      keys_, [&](const Key& key) { return key.token.name() == name && is_live(key.token); });
}

void Keyring::require_free(const std::string& name) const {
  if (is_in_use(name)) {
    fail(ErrorKind::invalid_input,
         "there is already a token named '{}'; revoke it, or choose another name", name);
  }
}

// Jobs belong to a name, so only an admin may give out one that any token has ever had.
std::string Keyring::unused_name(const std::string& wish) const {
  const std::string stem = token_name_from(wish);
  std::string name = stem;
  const auto has_name = [&name](const Key& key) { return key.token.name() == name; };
  for (int number = 2; std::ranges::any_of(keys_, has_name); ++number) {
    name = fmt::format("{}-{}", stem, number);
  }
  return name;
}

Keyring::Key& Keyring::find(const std::string& name_or_id) {
  Key* named = nullptr;  // NOLINT(misc-const-correctness): it is returned to be changed
  std::vector<Key*> matches;
  for (Key& key : keys_) {
    if (key.token.id() == name_or_id) {
      return key;
    }
    if (key.token.name() == name_or_id) {
      named = &key;  // Only the newest of a name can be live.
    } else if (!name_or_id.empty() && key.token.id().starts_with(name_or_id)) {
      matches.push_back(&key);
    }
  }
  if (named != nullptr) {
    matches.push_back(named);
  }
  if (matches.empty()) {
    // The text is not quoted, for it may be a secret given by mistake.
    fail(ErrorKind::not_found, "no token has that name or id; 'benchctl token list' shows them");
  }
  if (matches.size() > 1) {
    fail(ErrorKind::invalid_input, "'{}' fits several tokens; give more of the id", name_or_id);
  }
  return *matches.front();
}

Keyring::Key* Keyring::find_replaced(const v1::RedeemInviteRequest& request) {
  const std::set<std::string> proofs(request.replaced_token_proofs().begin(),
                                     request.replaced_token_proofs().end());
  for (const auto& [hash, key] : by_hash_) {
    if (proofs.contains(token_proof(hash, request.secret()))) {
      return &find(key->token.id());
    }
  }
  return nullptr;
}

void Keyring::mark_revoked(Key& key) {
  if (!key.token.has_revoked_at()) {
    v1::Token token = key.token;
    *token.mutable_revoked_at() = timestamp_now();
    token.clear_suspended();
    store_.update(token);
    key.token = std::move(token);
  }
}

void Keyring::cut_expired(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    Timestamp next = expiry_after(max_lifetime_s);
    std::vector<std::stop_source> due;
    for (const Key& key : keys_) {
      if (has_expired(key.token)) {
        due.push_back(key.lapse);
      } else if (key.token.has_expires_at()) {
        next = std::min(next, key.token.expires_at());
      }
    }
    const std::size_t known = keys_.size();
    lock.unlock();
    for (const std::stop_source& lapse : due) {
      lapse.request_stop();
    }
    lock.lock();
    const std::chrono::system_clock::time_point wake(
        std::chrono::microseconds(TimeUtil::TimestampToMicroseconds(next)));
    key_added_.wait_until(lock, stop, wake, [&] { return keys_.size() != known; });
  }
}

}  // namespace benchd::server
