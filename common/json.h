#pragma once

#include <string>
#include <string_view>

namespace google::protobuf {
class Message;
}

namespace benchd {

// The one JSON mapping of the project: proto field names, with zeros and empty lists printed.
std::string to_json_line(const google::protobuf::Message& message);
std::string to_indented_json(const google::protobuf::Message& message);

// Ignores unknown fields, which a newer peer may send. Throws Error on anything else.
void parse_json(std::string_view json, google::protobuf::Message& message);

}  // namespace benchd
