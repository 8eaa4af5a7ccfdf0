#include "common/remote/proof.h"

#include <fmt/ranges.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include <array>

#include "common/error.h"

namespace benchd::remote {
namespace {

using Digest = std::array<unsigned char, SHA256_DIGEST_LENGTH>;

const unsigned char* unsigned_bytes(const std::string& text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

std::string hmac(const std::string& key, const std::string& text) {
  Digest digest{};
  if (HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), unsigned_bytes(text),
           text.size(), digest.data(), nullptr) == nullptr) {
    fail(ErrorKind::internal, "OpenSSL cannot compute an HMAC");
  }
  return {digest.begin(), digest.end()};
}

bool is_same_proof(const std::string& given, const std::string& expected) {
  return given.size() == expected.size() &&
         CRYPTO_memcmp(given.data(), expected.data(), given.size()) == 0;
}

}  // namespace

std::string proof_key(const std::string& secret) {
  Digest digest{};
  SHA256(unsigned_bytes(secret), secret.size(), digest.data());
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

v1::ProveServerRequest challenge(const std::string& key) {
  Digest nonce{};
  if (RAND_bytes(nonce.data(), static_cast<int>(nonce.size())) != 1) {
    fail(ErrorKind::internal, "OpenSSL has no random numbers");
  }
  v1::ProveServerRequest request;
  request.set_nonce(nonce.data(), nonce.size());
  request.set_proof(hmac(key, "client\n" + request.nonce()));
  return request;
}

bool is_challenge_for(const std::string& key, const v1::ProveServerRequest& request) {
  // The server tries each of its keys, for anyone who asks.
  constexpr std::size_t max_nonce_bytes = 64;
  return request.nonce().size() <= max_nonce_bytes &&
         is_same_proof(request.proof(), hmac(key, "client\n" + request.nonce()));
}

v1::ProveServerResponse answer(const std::string& key, const v1::ProveServerRequest& request,
                               const std::string& certificate) {
  v1::ProveServerResponse response;
  response.set_certificate(certificate);
  response.set_proof(hmac(key, "server\n" + request.proof() + certificate));
  return response;
}

bool is_answer_to(const std::string& key, const v1::ProveServerRequest& request,
                  const v1::ProveServerResponse& response) {
  return !response.certificate().empty() &&
         is_same_proof(response.proof(), answer(key, request, response.certificate()).proof());
}

}  // namespace benchd::remote
