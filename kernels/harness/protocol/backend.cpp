#include "kernels/harness/protocol/backend.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/uuid/uuid.hpp>
#include <boost/uuid/uuid_io.hpp>

namespace benchd::harness {

std::string format_uuid(const std::array<std::uint8_t, 16>& bytes) {
  boost::uuids::uuid uuid{};
  std::ranges::copy(bytes, uuid.begin());
  return to_string(uuid);
}

std::string format_pci_address(unsigned domain, unsigned bus, unsigned device, unsigned function) {
  return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", domain, bus, device, function);
}

}  // namespace benchd::harness
