#pragma once

#include <string>
#include <string_view>

namespace google::protobuf {
class Descriptor;
class Message;
}  // namespace google::protobuf

namespace benchd {

// With its quotes. The text must be UTF-8.
void append_json_string(std::string& json, std::string_view text);

// The mapping of common/json.h on one line, for where protobuf's own printer is too slow. It knows
// only the types of field that the API's replies have, and throws Error on a message with another.
// The message's type must not contain itself.
void append_json(std::string& json, const google::protobuf::Message& message);

// The same from a serialised message. It gives false, and appends nothing, unless the bytes are
// whole and hold only known fields, in the order of their numbers.
[[nodiscard]] bool append_json_of_bytes(std::string& json, const google::protobuf::Descriptor& type,
                                        std::string_view bytes);

}  // namespace benchd
