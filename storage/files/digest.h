#pragma once

#include <memory>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace benchd::storage {

class Sha256 {
 public:
  Sha256();

  void update(std::string_view data);
  // In lower-case hexadecimal. Nothing may be added afterwards.
  std::string finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

std::string sha256(std::string_view data);

// Whether the text has the form of one.
bool is_sha256(const std::string& text);

// 32 hexadecimal digits, unique across a fleet without any coordination.
std::string random_id();

}  // namespace benchd::storage
