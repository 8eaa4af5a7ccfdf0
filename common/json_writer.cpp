// A message is serialised by its generated code, which is quick, and the bytes are then walked
// beside a table made once from its descriptor. Reflection would first copy every map into a list.

#include "common/json_writer.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/util/time_util.h>
#include <google/protobuf/wrappers.pb.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "common/error.h"
#include "common/json.h"

namespace benchd {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::io::CodedInputStream;

enum class WireType : std::uint8_t { varint = 0, fixed64 = 1, delimited = 2 };

struct JsonLayout;

struct JsonField {
  const FieldDescriptor* descriptor = nullptr;
  FieldDescriptor::Type type = FieldDescriptor::TYPE_DOUBLE;
  WireType wire_type{};
  // Its number and wire type, as they precede each value or packed list.
  std::uint32_t tag = 0;
  std::string quoted_name;
  bool may_be_absent = false;
  bool is_map = false;
  bool is_packed = false;
  const JsonLayout* message = nullptr;
};

struct JsonLayout {
  bool is_timestamp = false;
  // By number, which is the order of the bytes. Unknown fields come after them all.
  std::vector<JsonField> fields;
};

using JsonLayouts = std::map<const Descriptor*, JsonLayout>;

WireType wire_type_of(const FieldDescriptor& field) {
  // ExpectTag finds no tag of more than two bytes.
  constexpr int highest_number = 2047;
  if (field.number() > highest_number) {
    fail(ErrorKind::internal, "cannot write {} as JSON", field.full_name());
  }
  switch (field.type()) {
    case FieldDescriptor::TYPE_BOOL:
    case FieldDescriptor::TYPE_ENUM:
    case FieldDescriptor::TYPE_INT32:
    case FieldDescriptor::TYPE_INT64:
    case FieldDescriptor::TYPE_UINT32:
    case FieldDescriptor::TYPE_UINT64:
      return WireType::varint;
    case FieldDescriptor::TYPE_DOUBLE:
      return WireType::fixed64;
    case FieldDescriptor::TYPE_STRING:
    case FieldDescriptor::TYPE_MESSAGE:
      return WireType::delimited;
    default:
      fail(ErrorKind::internal, "cannot write {} as JSON", field.full_name());
  }
}

const JsonLayout& layout_of(const Descriptor& type, JsonLayouts& known) {
  if (const auto found = known.find(&type); found != known.end()) {
    return found->second;
  }
  JsonLayout layout{.is_timestamp = type.well_known_type() == Descriptor::WELLKNOWNTYPE_TIMESTAMP};
  if ((type.well_known_type() != Descriptor::WELLKNOWNTYPE_UNSPECIFIED && !layout.is_timestamp) ||
      (type.map_key() != nullptr && type.map_key()->type() != FieldDescriptor::TYPE_STRING)) {
    fail(ErrorKind::internal, "cannot write {} as JSON", type.full_name());
  }
  for (int i = 0; i < type.field_count(); ++i) {
    const FieldDescriptor& field = *type.field(i);
    const WireType sent_as = field.is_packed() ? WireType::delimited : wire_type_of(field);
    layout.fields.push_back(
        {.descriptor = &field,
         .type = field.type(),
         .wire_type = wire_type_of(field),
         .tag = static_cast<std::uint32_t>(field.number()) << 3 | static_cast<unsigned>(sent_as),
         .quoted_name = '"' + field.name() + "\":",
         .may_be_absent = field.has_presence(),
         .is_map = field.is_map(),
         .is_packed = field.is_packed(),
         .message = field.message_type() ? &layout_of(*field.message_type(), known) : nullptr});
  }
  std::ranges::sort(layout.fields, {}, &JsonField::tag);
  return known[&type] = std::move(layout);
}

// A number's bits, or the bytes of a text or a message. All zero is a field's default.
struct WireValue {
  std::uint64_t bits = 0;
  std::string_view bytes;
};

// Only for what protobuf has just written.
class WireReader {
 public:
  explicit WireReader(std::string_view bytes)
      : bytes_(bytes),
        input_(reinterpret_cast<const std::uint8_t*>(bytes.data()),
               static_cast<int>(bytes.size())) {}

  bool at_end() const { return std::cmp_equal(input_.CurrentPosition(), bytes_.size()); }

  // Passes over the field's tag, if that is next.
  bool enters(const JsonField& field) { return input_.ExpectTag(field.tag); }

  WireValue take(WireType type) {
    WireValue value;
    if (type == WireType::fixed64) {
      input_.ReadLittleEndian64(&value.bits);
    } else {
      input_.ReadVarint64(&value.bits);
    }
    if (type == WireType::delimited) {
      value.bytes = bytes_.substr(static_cast<std::size_t>(input_.CurrentPosition()), value.bits);
      input_.Skip(static_cast<int>(value.bits));
    }
    return value;
  }

  WireValue take_or_default(const JsonField& field) {
    return enters(field) ? take(field.wire_type) : WireValue{};
  }

 private:
  std::string_view bytes_;
  CodedInputStream input_;
};

class JsonWriter {
 public:
  explicit JsonWriter(std::string& json) : json_(json) {}

  void message(const JsonLayout& layout, std::string_view bytes) {
    WireReader reader(bytes);
    if (layout.is_timestamp) {
      timestamp(layout, reader);
      return;
    }
    json_ += '{';
    for (const JsonField& field : layout.fields) {
      const bool present = reader.enters(field);
      if (!present && field.may_be_absent) {
        continue;
      }
      json_ += field.quoted_name;
      if (field.descriptor->is_repeated()) {
        collection(field, reader, present);
      } else {
        value(field, present ? reader.take(field.wire_type) : WireValue{});
      }
      json_ += ',';
    }
    close('}');
  }

 private:
  void collection(const JsonField& field, WireReader& reader, bool present) {
    json_ += field.is_map ? '{' : '[';
    for (bool more = present; more; more = reader.enters(field)) {
      if (field.is_packed) {
        for (WireReader list(reader.take(WireType::delimited).bytes); !list.at_end();
             json_ += ',') {
          value(field, list.take(field.wire_type));
        }
        continue;
      }
      if (field.is_map) {
        map_entry(*field.message, reader.take(WireType::delimited).bytes);
      } else {
        value(field, reader.take(field.wire_type));
      }
      json_ += ',';
    }
    close(field.is_map ? '}' : ']');
  }

  void map_entry(const JsonLayout& entry, std::string_view bytes) {
    WireReader reader(bytes);
    append_json_string(json_, reader.take_or_default(entry.fields[0]).bytes);
    json_ += ':';
    value(entry.fields[1], reader.take_or_default(entry.fields[1]));
  }

  void value(const JsonField& field, const WireValue& wire) {
    switch (field.type) {
      case FieldDescriptor::TYPE_STRING:
        append_json_string(json_, wire.bytes);
        break;
      case FieldDescriptor::TYPE_MESSAGE:
        message(*field.message, wire.bytes);
        break;
      case FieldDescriptor::TYPE_DOUBLE:
        real(std::bit_cast<double>(wire.bits));
        break;
      case FieldDescriptor::TYPE_BOOL:
        json_ += wire.bits != 0 ? "true" : "false";
        break;
      case FieldDescriptor::TYPE_ENUM:
        enumerator(*field.descriptor->enum_type(), static_cast<int>(wire.bits));
        break;
      case FieldDescriptor::TYPE_INT64:
        append_json_string(json_, std::to_string(static_cast<std::int64_t>(wire.bits)));
        break;
      case FieldDescriptor::TYPE_UINT64:
        append_json_string(json_, std::to_string(wire.bits));
        break;
      default:
        number(static_cast<std::int64_t>(wire.bits));
    }
  }

  void timestamp(const JsonLayout& layout, WireReader& reader) {
    google::protobuf::Timestamp time;
    time.set_seconds(static_cast<std::int64_t>(reader.take_or_default(layout.fields[0]).bits));
    time.set_nanos(static_cast<std::int32_t>(reader.take_or_default(layout.fields[1]).bits));
    append_json_string(json_, google::protobuf::util::TimeUtil::ToString(time));
  }

  void enumerator(const google::protobuf::EnumDescriptor& type, int code) {
    if (const auto* known = type.FindValueByNumber(code)) {
      append_json_string(json_, known->name());
    } else {
      number(code);
    }
  }

  void real(double figure) {
    if (std::isfinite(figure)) {
      number(figure);
    } else if (std::isnan(figure)) {
      json_ += "\"NaN\"";
    } else {
      json_ += figure > 0 ? "\"Infinity\"" : "\"-Infinity\"";
    }
  }

  template <typename Number>
  void number(Number figure) {
    std::array<char, 32> digits{};
    json_.append(digits.data(), std::to_chars(digits.begin(), digits.end(), figure).ptr);
  }

  // In place of the comma that follows the last element.
  void close(char bracket) {
    if (json_.back() == ',') {
      json_.pop_back();
    }
    json_ += bracket;
  }

  std::string& json_;
};

constexpr std::array<bool, 256> needs_no_escape = [] {
  std::array<bool, 256> plain{};
  for (std::size_t letter = ' '; letter <= '~'; ++letter) {
    plain[letter] = letter != '"' && letter != '\\' && letter != '<' && letter != '>';
  }
  return plain;
}();

}  // namespace

void append_json_string(std::string& json, std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char letter) { return needs_no_escape[letter]; })) {
    json += '"';
    json += text;
    json += '"';
    return;
  }
  google::protobuf::StringValue value;
  value.set_value(std::string(text));
  json += to_json_line(value);
  json.pop_back();
}

void append_json(std::string& json, const google::protobuf::Message& message) {
  static std::mutex mutex;
  static JsonLayouts layouts;
  std::unique_lock lock(mutex);
  const JsonLayout& layout = layout_of(*message.GetDescriptor(), layouts);
  lock.unlock();
  const std::string bytes = reproducible_bytes(message);
  json.reserve(json.size() + 3 * bytes.size());
  JsonWriter(json).message(layout, bytes);
}

}  // namespace benchd
