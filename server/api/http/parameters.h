#pragma once

#include <google/protobuf/message.h>

#include <string>
#include <vector>

#include "server/api/http/target.h"

namespace benchd::server::http {

// A query parameter, and the field of an RPC's request that it fills. The field's type decides
// what it takes: an enumerator by its last word, a moment for a timestamp, a duration for a double.
struct Parameter {
  // For a map, what precedes the key: "tag.".
  std::string name;
  // From the request down: "filter.workload".
  std::string field;
  std::string description;
};

const google::protobuf::FieldDescriptor& field_of(const google::protobuf::Descriptor& request,
                                                  const Parameter& parameter);

// "ok", "invalid" and so on; not "unspecified".
std::vector<std::string> enum_words(const google::protobuf::EnumDescriptor& type);

// Throws Error, naming the parameter, on an unknown or repeated one and on a bad value. An empty
// value, as forms and dashboards send for "any", counts as not given.
void fill_request(google::protobuf::Message& request, const std::vector<Parameter>& parameters,
                  const std::vector<QueryItem>& query);

}  // namespace benchd::server::http
