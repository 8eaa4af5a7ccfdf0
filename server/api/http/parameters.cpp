#include "server/api/http/parameters.h"

#include <fmt/ranges.h>
#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <charconv>
#include <set>
#include <sstream>

#include "common/error.h"
#include "common/text/moment.h"
#include "common/text/units.h"
#include "common/text/words.h"

namespace benchd::server::http {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

std::vector<std::string> split_at(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) {
    parts.push_back(part);
  }
  return parts;
}

std::vector<const FieldDescriptor*> field_path(const google::protobuf::Descriptor& request,
                                               const Parameter& parameter) {
  std::vector<const FieldDescriptor*> path;
  for (const std::string& name : split_at(parameter.field, '.')) {
    const auto* holder = path.empty() ? &request : path.back()->message_type();
    path.push_back(holder->FindFieldByName(name));
    if (path.back() == nullptr) {
      fail(ErrorKind::internal, "{} has no field {}", request.name(), parameter.field);
    }
  }
  return path;
}

// What was given for one parameter, read as each type.
struct GivenValue {
  std::string name;
  std::string text;

  [[noreturn]] void refuse(std::string_view expected) const {
    fail(ErrorKind::invalid_input, "{} cannot be '{:.80}'; it takes {}", name, text, expected);
  }

  [[nodiscard]] bool flag() const {
    if (text != "true" && text != "1" && text != "false" && text != "0") {
      refuse("true or false");
    }
    return text == "true" || text == "1";
  }

  [[nodiscard]] std::uint32_t count() const {
    const std::string_view digits = text;
    std::uint32_t number = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
    if (error != std::errc{} || end != digits.end()) {
      refuse("a whole number from 0 to 4294967295");
    }
    return number;
  }

  [[nodiscard]] double number() const {
    const auto value = parse_number(text);
    if (!value) {
      refuse("a number");
    }
    return *value;
  }

  [[nodiscard]] double seconds() const {
    const auto value = parse_seconds(text);
    if (!value || *value <= 0) {
      refuse("a duration, such as 90s, 12h or 7d");
    }
    return *value;
  }

  [[nodiscard]] google::protobuf::Timestamp moment() const {
    const auto value =
        read_moment(text, google::protobuf::util::TimeUtil::GetCurrentTime(), TimeZone::utc);
    if (!value) {
      refuse(fmt::format("{}, with + written as %2B", moment_forms));
    }
    return *value;
  }

  // By its last word, or as replies spell it.
  [[nodiscard]] int enumerator(const google::protobuf::EnumDescriptor& type) const {
    for (int i = 1; i < type.value_count(); ++i) {
      const std::string whole(type.value(i)->name());
      if (text == whole || text == last_word(whole)) {
        return type.value(i)->number();
      }
    }
    refuse(fmt::format("one of {}", fmt::join(enum_words(type), ", ")));
  }
};

void set_field(Message& holder, const FieldDescriptor& field, const GivenValue& given) {
  const google::protobuf::Reflection& fields = *holder.GetReflection();
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_STRING:
      fields.SetString(&holder, &field, given.text);
      break;
    case FieldDescriptor::CPPTYPE_BOOL:
      fields.SetBool(&holder, &field, given.flag());
      break;
    case FieldDescriptor::CPPTYPE_UINT32:
      fields.SetUInt32(&holder, &field, given.count());
      break;
    case FieldDescriptor::CPPTYPE_DOUBLE:
      fields.SetDouble(
          &holder, &field,
          std::string_view(field.name()).ends_with("_s") ? given.seconds() : given.number());
      break;
    case FieldDescriptor::CPPTYPE_ENUM:
      fields.SetEnumValue(&holder, &field, given.enumerator(*field.enum_type()));
      break;
    case FieldDescriptor::CPPTYPE_MESSAGE:
      fields.MutableMessage(&holder, &field)->CopyFrom(given.moment());
      break;
    default:
      fail(ErrorKind::internal, "a query cannot fill {}", field.full_name());
  }
}

// A name may hold a comma, so only enumerators are split at one.
void add_to_list(Message& holder, const FieldDescriptor& field, const GivenValue& given) {
  if (field.enum_type() == nullptr) {
    holder.GetReflection()->AddString(&holder, &field, given.text);
    return;
  }
  for (const std::string& word : split_at(given.text, ',')) {
    const int number = GivenValue{given.name, word}.enumerator(*field.enum_type());
    holder.GetReflection()->AddEnumValue(&holder, &field, number);
  }
}

void add_to_map(Message& holder, const FieldDescriptor& field, const std::string& key,
                const std::string& value) {
  Message* entry = holder.GetReflection()->AddMessage(&holder, &field);
  entry->GetReflection()->SetString(entry, field.message_type()->map_key(), key);
  entry->GetReflection()->SetString(entry, field.message_type()->map_value(), value);
}

const Parameter& find_parameter(const std::vector<Parameter>& parameters, const std::string& name) {
  const auto found = std::ranges::find_if(parameters, [&](const Parameter& parameter) {
    return parameter.name.ends_with('.')
               ? name.starts_with(parameter.name) && name != parameter.name
               : name == parameter.name;
  });
  if (found != parameters.end()) {
    return *found;
  }
  std::vector<std::string> known;
  known.reserve(parameters.size());
  for (const Parameter& parameter : parameters) {
    known.push_back(parameter.name + (parameter.name.ends_with('.') ? "NAME" : ""));
  }
  fail(ErrorKind::invalid_input, "unknown parameter '{:.80}'; {}", name,
       known.empty() ? "this path takes none" : suggest(name, known));
}

Message& holder_of(Message& request, const std::vector<const FieldDescriptor*>& path) {
  Message* holder = &request;
  for (std::size_t i = 0; i + 1 < path.size(); ++i) {
    holder = holder->GetReflection()->MutableMessage(holder, path[i]);
  }
  return *holder;
}

}  // namespace

const FieldDescriptor& field_of(const google::protobuf::Descriptor& request,
                                const Parameter& parameter) {
  return *field_path(request, parameter).back();
}

std::vector<std::string> enum_words(const google::protobuf::EnumDescriptor& type) {
  std::vector<std::string> words;
  for (int i = 1; i < type.value_count(); ++i) {
    words.push_back(last_word(std::string(type.value(i)->name())));
  }
  return words;
}

void fill_request(Message& request, const std::vector<Parameter>& parameters,
                  const std::vector<QueryItem>& query) {
  std::set<std::string> seen;
  for (const QueryItem& item : query) {
    const Parameter& parameter = find_parameter(parameters, item.name);
    const auto path = field_path(*request.GetDescriptor(), parameter);
    const FieldDescriptor& field = *path.back();
    const bool is_switch = field.cpp_type() == FieldDescriptor::CPPTYPE_BOOL;
    const GivenValue given{item.name, item.value.value_or(is_switch ? "true" : "")};
    if (given.text.empty()) {
      continue;
    }
    Message& holder = holder_of(request, path);
    if (field.is_repeated() && !field.is_map()) {
      add_to_list(holder, field, given);
    } else if (!seen.insert(item.name).second) {
      fail(ErrorKind::invalid_input, "{:.80} was given twice", item.name);
    } else if (field.is_map()) {
      add_to_map(holder, field, item.name.substr(parameter.name.size()), given.text);
    } else {
      set_field(holder, field, given);
    }
  }
}

}  // namespace benchd::server::http
