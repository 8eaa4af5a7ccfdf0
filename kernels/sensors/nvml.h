#pragma once

#include <functional>
#include <optional>
#include <string>

namespace benchd::sensors {

// NVIDIA's management library, loaded at run time because some toolkits have neither its header
// nor a stub. Where it is missing or a query fails, the answer is empty.
class Nvml {
 public:
  using Handle = void*;
  // Gives the library's function of that name, or null.
  using Lookup = std::function<void*(const char* name)>;

  // The installed one.
  Nvml();
  explicit Nvml(Lookup lookup);
  Nvml(const Nvml&) = delete;
  Nvml& operator=(const Nvml&) = delete;
  ~Nvml();

  [[nodiscard]] std::string driver_version() const;
  // Of the whole GPU at that address, which a MIG slice's differs from.
  [[nodiscard]] std::string uuid_at(const std::string& pci_address) const;
  // The highest that its multiprocessors boost to; 0 if unknown.
  [[nodiscard]] double max_clock_hz(const std::string& pci_address) const;

  // Whether it succeeded. The arguments must have exactly the types that the function takes.
  template <typename... Arguments>
  bool call(const char* function, Arguments... arguments) const {
    auto* symbol = reinterpret_cast<int (*)(Arguments...)>(lookup_(function));
    return symbol != nullptr && symbol(arguments...) == 0;
  }
  // For a function that gives its answer through its last argument.
  template <typename Value, typename... Arguments>
  [[nodiscard]] std::optional<Value> query(const char* function, Arguments... arguments) const {
    Value value{};
    return call(function, arguments..., &value) ? std::optional(value) : std::nullopt;
  }
  // For one that ends with a buffer and its size.
  template <typename... Arguments>
  [[nodiscard]] std::string text(const char* function, Arguments... arguments) const {
    constexpr unsigned capacity = 256;
    std::string buffer(capacity, '\0');
    call(function, arguments..., buffer.data(), capacity);
    return buffer.substr(0, buffer.find('\0'));
  }

 private:
  Lookup lookup_;
};

}  // namespace benchd::sensors
