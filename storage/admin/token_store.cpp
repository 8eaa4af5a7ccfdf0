#include "storage/admin/token_store.h"

#include "storage/db/sql.h"

namespace benchd::storage {

std::vector<StoredToken> TokenStore::all() const {
  std::vector<StoredToken> tokens;
  database_.read([&](Connection& connection) {
    Row row = query(connection, "SELECT record, secret_hash FROM tokens ORDER BY rowid", {});
    while (row.executeStep()) {
      StoredToken& stored = tokens.emplace_back();
      merge_column(row, 0, stored.token);
      stored.secret_hash = row.getColumn(1).getString();
    }
  });
  return tokens;
}

void TokenStore::add(const StoredToken& stored, const std::string& invite_hash) {
  database_.write([&](Connection& connection) {
    execute(connection, "INSERT INTO tokens VALUES (?, ?, ?)",
            {stored.token.id(), stored.secret_hash, &stored.token});
    execute(connection, "UPDATE invites SET token_id = ? WHERE secret_hash = ?",
            {stored.token.id(), invite_hash});
  });
}

void TokenStore::update(const v1::Token& token) {
  database_.write([&](Connection& connection) {
    execute(connection, "UPDATE tokens SET record = ? WHERE id = ?", {&token, token.id()});
  });
}

std::vector<std::string> TokenStore::suspend_all() {
  std::vector<StoredToken> tokens = all();
  std::vector<std::string> names;
  database_.write([&](Connection& connection) {
    execute(connection, "DELETE FROM invites", {});
    for (auto& [token, hash] : tokens) {
      if (!token.has_revoked_at()) {
        token.set_suspended(true);
        execute(connection, "UPDATE tokens SET record = ? WHERE id = ?", {&token, token.id()});
        names.push_back(token.name());
      }
    }
  });
  return names;
}

std::vector<std::string> TokenStore::invite_hashes() const {
  std::vector<std::string> hashes;
  database_.read([&](Connection& connection) {
    for (Row row = query(connection, "SELECT secret_hash FROM invites", {}); row.executeStep();) {
      hashes.push_back(row.getColumn(0).getString());
    }
  });
  return hashes;
}

void TokenStore::add_invite(const StoredInvite& invite) {
  database_.write([&](Connection& connection) {
    execute(connection, "INSERT INTO invites VALUES (?, ?, ?, NULL)",
            {invite.secret_hash, &invite.offer, invite.maker_id});
  });
}

std::optional<StoredInvite> TokenStore::find_invite(const std::string& secret_hash) const {
  std::optional<StoredInvite> found;
  database_.read([&](Connection& connection) {
    Row row =
        query(connection, "SELECT offer, maker_id, token_id FROM invites WHERE secret_hash = ?",
              {secret_hash});
    if (row.executeStep()) {
      StoredInvite invite{.secret_hash = secret_hash,
                          .maker_id = row.getColumn(1).getString(),
                          .used = !row.getColumn(2).isNull()};
      merge_column(row, 0, invite.offer);
      found = std::move(invite);
    }
  });
  return found;
}

}  // namespace benchd::storage
