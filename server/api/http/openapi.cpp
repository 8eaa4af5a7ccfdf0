#include "server/api/http/openapi.h"

#include <fmt/ranges.h>

#include <map>

#include "common/version.h"
#include "server/api/http/routes.h"

namespace benchd::server::http {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

// Names with their JSON, which keep their order, as those of a protobuf Struct would not.
using Members = std::vector<std::pair<std::string, std::string>>;

std::string json_object(const Members& members) {
  std::string json;
  for (const auto& [name, value] : members) {
    json += fmt::format("{}{}:{}", json.empty() ? "" : ",", json_string(name), value);
  }
  return "{" + json + "}";
}

std::string json_array(const std::vector<std::string>& elements) {
  return fmt::format("[{}]", fmt::join(elements, ","));
}

std::string json_strings(std::vector<std::string> texts) {
  for (std::string& text : texts) {
    text = json_string(text);
  }
  return json_array(texts);
}

std::string typed(std::string_view type, Members members = {}) {
  members.insert(members.begin(), {"type", json_string(type)});
  return json_object(members);
}

std::string formatted(std::string_view type, std::string_view format) {
  return typed(type, {{"format", json_string(format)}});
}

std::string schema_reference(const std::string& name) {
  return json_object({{"$ref", json_string("#/components/schemas/" + name)}});
}

// The schemas of protobuf's JSON mapping, collected as they are referred to.
class Schemas {
 public:
  std::string refer_to(const Descriptor& type) {
    if (type.well_known_type() == Descriptor::WELLKNOWNTYPE_TIMESTAMP) {
      return formatted("string", "date-time");
    }
    const std::string name(type.full_name().substr(type.file()->package().size() + 1));
    if (const auto [entry, is_new] = by_name_.emplace(name, ""); is_new) {
      entry->second = of_message(type);
    }
    return schema_reference(name);
  }

  [[nodiscard]] std::string json() const { return json_object({by_name_.begin(), by_name_.end()}); }

 private:
  std::string of_message(const Descriptor& type) {
    Members properties;
    std::vector<std::string> always_printed;
    for (int i = 0; i < type.field_count(); ++i) {
      const FieldDescriptor& field = *type.field(i);
      properties.emplace_back(field.name(), of_field(field));
      if (!field.has_presence()) {
        always_printed.emplace_back(field.name());
      }
    }
    Members members{{"properties", json_object(properties)}};
    if (!always_printed.empty()) {
      members.emplace_back("required", json_strings(always_printed));
    }
    return typed("object", members);
  }

  std::string of_field(const FieldDescriptor& field) {
    if (field.is_map()) {
      return typed("object",
                   {{"additionalProperties", of_value(*field.message_type()->map_value())}});
    }
    return field.is_repeated() ? typed("array", {{"items", of_value(field)}}) : of_value(field);
  }

  std::string of_value(const FieldDescriptor& field) {
    switch (field.cpp_type()) {
      case FieldDescriptor::CPPTYPE_INT32:
      case FieldDescriptor::CPPTYPE_UINT32:
        return typed("integer");
      case FieldDescriptor::CPPTYPE_INT64:
      case FieldDescriptor::CPPTYPE_UINT64:
        return formatted("string", field.type_name());
      case FieldDescriptor::CPPTYPE_DOUBLE:
      case FieldDescriptor::CPPTYPE_FLOAT:
        return formatted("number", field.type_name());
      case FieldDescriptor::CPPTYPE_BOOL:
        return typed("boolean");
      case FieldDescriptor::CPPTYPE_ENUM:
        return of_enum(*field.enum_type());
      case FieldDescriptor::CPPTYPE_MESSAGE:
        return refer_to(*field.message_type());
      case FieldDescriptor::CPPTYPE_STRING:
        break;
    }
    return typed("string");
  }

  static std::string of_enum(const google::protobuf::EnumDescriptor& type) {
    std::vector<std::string> names;
    names.reserve(static_cast<std::size_t>(type.value_count()));
    for (int i = 0; i < type.value_count(); ++i) {
      names.emplace_back(type.value(i)->name());
    }
    return typed("string", {{"enum", json_strings(names)}});
  }

  std::map<std::string, std::string> by_name_{
      {"Error", typed("object", {{"properties", json_object({{"error", typed("string")}})},
                                 {"required", json_strings({"error"})}})}};
};

std::string parameter_schema(const FieldDescriptor& field) {
  std::string schema = typed("string");
  if (field.cpp_type() == FieldDescriptor::CPPTYPE_BOOL) {
    schema = typed("boolean");
  } else if (field.cpp_type() == FieldDescriptor::CPPTYPE_UINT32) {
    schema = typed("integer", {{"minimum", "0"}});
  } else if (field.enum_type() != nullptr) {
    schema = typed("string", {{"enum", json_strings(enum_words(*field.enum_type()))}});
  }
  if (field.is_map()) {
    // Each member of such an object becomes a parameter of its own.
    return typed("object", {{"additionalProperties", schema}});
  }
  return field.is_repeated() ? typed("array", {{"items", schema}}) : schema;
}

std::string parameter_json(const std::string& name, std::string_view place,
                           const std::string& description, const std::string& schema) {
  return json_object({{"name", json_string(name)},
                      {"in", json_string(place)},
                      {"required", place == "path" ? "true" : "false"},
                      {"description", json_string(description)},
                      {"schema", schema}});
}

std::string parameters_json(const Route& route) {
  std::vector<std::string> all;
  if (!route.id_field.empty()) {
    all.push_back(parameter_json("id", "path", "An id or its unique prefix", typed("string")));
  }
  for (const Parameter& parameter : route.parameters) {
    const FieldDescriptor& field = field_of(*route.input->GetDescriptor(), parameter);
    const std::string name = parameter.name + (field.is_map() ? "NAME" : "");
    const std::string hint = field.is_map() ? "; each key is a whole " + name : "";
    all.push_back(
        parameter_json(name, "query", parameter.description + hint, parameter_schema(field)));
  }
  if (route.serve_csv) {
    all.push_back(parameter_json("format", "query", "CSV without a page_size holds every match",
                                 typed("string", {{"enum", json_strings({"json", "csv"})}})));
  }
  if (route.body == Body::events) {
    all.push_back(parameter_json("Last-Event-ID", "header", "The id of the last event received",
                                 typed("integer")));
  }
  return json_array(all);
}

// `schemas` are by media type.
std::string response_json(std::string_view description, Members schemas) {
  for (auto& [type, schema] : schemas) {
    schema = json_object({{"schema", schema}});
  }
  return json_object(
      {{"description", json_string(description)}, {"content", json_object(schemas)}});
}

Members successes(const Route& route, Schemas& schemas) {
  if (route.body == Body::text) {
    return {{"200", response_json("Text", {{"text/plain", typed("string")}})}};
  }
  if (route.body == Body::html) {
    return {{"200", response_json("A file", {{"text/html", typed("string")}})}};
  }
  const std::string reply =
      route.method == nullptr ? typed("object") : schemas.refer_to(*route.method->output_type());
  if (route.body == Body::events) {
    return {{"200", response_json("The data of each event but the last, which is end or error",
                                  {{"text/event-stream", reply}})},
            {"204", response_json("The job has ended, and no event is left", {})}};
  }
  Members content{{json_type, reply}};
  if (route.serve_csv) {
    content.emplace_back("text/csv", typed("string"));
  }
  return {{"200", response_json("The reply", content)}};
}

std::string operation_json(const Route& route, Schemas& schemas) {
  Members responses = successes(route, schemas);
  responses.emplace_back("default",
                         response_json("An error", {{json_type, schema_reference("Error")}}));
  return json_object({{"operationId", json_string(route.operation)},
                      {"summary", json_string(route.summary)},
                      {"security", route.method == nullptr ? "[]" : R"([{"token":[]}])"},
                      {"parameters", parameters_json(route)},
                      {"responses", json_object(responses)}});
}

std::string describe_routes() {
  Schemas schemas;
  Members paths;
  for (const Route& route : routes()) {
    paths.emplace_back(route.path, json_object({{"get", operation_json(route, schemas)}}));
  }
  return json_object(
      {{"openapi", json_string("3.0.3")},
       {"info",
        json_object({{"title", json_string("benchd")}, {"version", json_string(version())}})},
       {"paths", json_object(paths)},
       {"components",
        json_object({{"securitySchemes", R"({"token":{"type":"http","scheme":"bearer"}})"},
                     {"schemas", schemas.json()}})}});
}

}  // namespace

const std::string& openapi_json() {
  static const std::string json = describe_routes() + '\n';
  return json;
}

}  // namespace benchd::server::http
