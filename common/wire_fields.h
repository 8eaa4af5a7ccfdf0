#pragma once

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace benchd {

// Calls visit(number, bytes) for each field of a serialised message, without decoding any; the
// bytes include the tag. Stops before a field that is malformed or for which `visit` returns
// false, and returns the length of those before it.
template <typename Visit>
std::size_t visit_wire_fields(std::string_view message, const Visit& visit) {
  using Wire = google::protobuf::internal::WireFormatLite;
  google::protobuf::io::CodedInputStream input(
      reinterpret_cast<const std::uint8_t*>(message.data()), static_cast<int>(message.size()));
  std::size_t start = 0;
  while (start < message.size()) {
    const std::uint32_t tag = input.ReadTag();
    if (!Wire::SkipField(&input, tag)) {
      break;
    }
    const auto end = static_cast<std::size_t>(input.CurrentPosition());
    if (!visit(Wire::GetTagFieldNumber(tag), message.substr(start, end - start))) {
      break;
    }
    start = end;
  }
  return start;
}

}  // namespace benchd
