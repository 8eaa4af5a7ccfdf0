#pragma once

#include <optional>
#include <string>
#include <vector>

#include "benchd/v1/access.pb.h"
#include "storage/db/database.h"

namespace benchd::storage {

struct StoredToken {
  v1::Token token;
  std::string secret_hash;
};

struct StoredInvite {
  std::string secret_hash;
  // The token that it gives, with the invite's own expiry.
  v1::Token offer;
  // Of the token that made it; empty for a local user.
  std::string maker_id;
  bool used = false;
};

// Tokens and invites. It never sees a secret.
class TokenStore {
 public:
  explicit TokenStore(Database& database) : database_(database) {}

  // Oldest first.
  [[nodiscard]] std::vector<StoredToken> all() const;
  // Uses up the invite with that hash, if there is one, in the same transaction.
  void add(const StoredToken& stored, const std::string& invite_hash);
  void update(const v1::Token& token);
  // Those that are not revoked, whose names it returns. Every invite is forgotten.
  std::vector<std::string> suspend_all();

  void add_invite(const StoredInvite& invite);
  [[nodiscard]] std::optional<StoredInvite> find_invite(const std::string& secret_hash) const;
  [[nodiscard]] std::vector<std::string> invite_hashes() const;

 private:
  Database& database_;
};

}  // namespace benchd::storage
