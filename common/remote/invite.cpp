#include "common/remote/invite.h"

#include <absl/strings/escaping.h>
#include <zlib.h>

#include <algorithm>
#include <cctype>

#include "common/error.h"
#include "common/remote/peer.h"

namespace benchd::remote {
namespace {

constexpr std::string_view invite_prefix = "benchd1_";
// One argument of a command can be no longer than 128 KiB.
constexpr std::size_t max_invite_bytes = std::size_t{64} << 10;

Bytef* zlib_bytes(std::string& text) { return reinterpret_cast<Bytef*>(text.data()); }

}  // namespace

// zlib shortens the certificate, and its checksum exposes a paste that lost a piece.
std::string encode_invite(const v1::Invite& invite) {
  std::string plain = invite.SerializeAsString();
  if (plain.size() > max_invite_bytes) {
    fail(ErrorKind::over_limit,
         "an invite holds up to 64 KiB; give tls.authority only this site's own certificates");
  }
  uLongf size = compressBound(plain.size());
  std::string packed(size, '\0');
  if (compress(zlib_bytes(packed), &size, zlib_bytes(plain), plain.size()) != Z_OK) {
    fail(ErrorKind::internal, "zlib cannot compress the invite");
  }
  packed.resize(size);
  std::string word = std::string(invite_prefix) + absl::WebSafeBase64Escape(packed);
  // Text is often folded at a dash, and a piece that began with one would pass for a flag.
  std::ranges::replace(word, '-', '+');
  return word;
}

v1::Invite decode_invite(std::string_view text) {
  std::string word(text);
  // Beyond ASCII are the no-break spaces and byte order marks of mail programs and editors.
  std::erase_if(word, [](unsigned char letter) { return std::isgraph(letter) == 0; });
  if (!word.starts_with(invite_prefix)) {
    fail(ErrorKind::invalid_input,
         "that is not an invite: 'benchctl invite' prints one, which starts with {}",
         invite_prefix);
  }
  std::ranges::replace(word, '+', '-');
  std::string packed;
  std::string plain(max_invite_bytes, '\0');
  uLongf size = plain.size();
  v1::Invite invite;
  if (!absl::WebSafeBase64Unescape(word.substr(invite_prefix.size()), &packed) ||
      uncompress(zlib_bytes(plain), &size, zlib_bytes(packed), packed.size()) != Z_OK ||
      !invite.ParseFromArray(plain.data(), static_cast<int>(size))) {
    fail(ErrorKind::invalid_input, "the invite is cut short or damaged; copy all of it again");
  }
  return invite;
}

v1::RedeemInviteResponse redeem_invite(const v1::Invite& invite, const std::string& name,
                                       const std::vector<std::string>& replaced_token_proofs) {
  v1::RedeemInviteRequest request;
  request.set_secret(invite.secret());
  request.set_name(name);
  request.mutable_replaced_token_proofs()->Add(replaced_token_proofs.begin(),
                                               replaced_token_proofs.end());
  return Peer(proven_endpoint(invite.endpoint(), invite.secret()), "")
      .call<v1::RedeemInviteResponse>(request, {.timeout = std::chrono::seconds(20)});
}

}  // namespace benchd::remote
