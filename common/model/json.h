#pragma once

#include <string>
#include <string_view>

namespace google::protobuf {
class Message;
}

namespace benchd {

// Serialised with every map in the order of its keys.
std::string reproducible_bytes(const google::protobuf::Message& message);

// The one JSON mapping of the project: proto field names, with zeros and empty lists printed and
// maps sorted.
std::string to_json_line(const google::protobuf::Message& message);
std::string to_indented_json(const google::protobuf::Message& message);

// Ignores unknown fields, which a newer peer may send. Throws Error on anything else.
void parse_json(std::string_view json, google::protobuf::Message& message);

}  // namespace benchd
