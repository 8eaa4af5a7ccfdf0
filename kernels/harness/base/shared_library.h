#pragma once

#include <string>
#include <vector>

namespace benchd::harness {

// An optional library, loaded at run time so that a worker starts without it. It stays loaded for
// the rest of the process's life, since its threads and exit handlers may outlive any owner.
class SharedLibrary {
 public:
  // Names or paths for the dynamic loader, of which the first that it finds is used.
  using Candidates = std::vector<std::string>;

  // A variant's unavailable_reason: empty if one of them is installed. It loads nothing, so it is
  // quick enough for `describe` and `plan`.
  static std::string why_missing(const Candidates& candidates);

  // Throws unsupported, with the reason.
  explicit SharedLibrary(const Candidates& candidates);

  // Null if the library has no such function.
  template <typename Function>
  [[nodiscard]] Function* find(const char* name) const {
    return reinterpret_cast<Function*>(find_address(name));
  }
  // Throws unsupported instead. With the library's header: get<decltype(function)>("function").
  template <typename Function>
  [[nodiscard]] Function* get(const char* name) const {
    return reinterpret_cast<Function*>(get_address(name));
  }

 private:
  [[nodiscard]] void* find_address(const char* name) const;
  [[nodiscard]] void* get_address(const char* name) const;

  std::string file_;
  void* handle_;
};

}  // namespace benchd::harness
