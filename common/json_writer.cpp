// A message is serialised by its generated code, which is quick, and the bytes are then walked
// beside a table made once from its descriptor. Reflection would first copy every map into a list.

#include "common/json_writer.h"

#include <google/protobuf/util/time_util.h>
#include <google/protobuf/wrappers.pb.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <map>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "common/error.h"
#include "common/json.h"

namespace benchd {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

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
  bool is_repeated = false;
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
  // WireReader finds no tag of more than two bytes.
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
         .is_repeated = field.is_repeated(),
         .is_packed = field.is_packed(),
         .message = field.message_type() ? &layout_of(*field.message_type(), known) : nullptr});
  }
  std::ranges::sort(layout.fields, {}, &JsonField::tag);
  return known[&type] = std::move(layout);
}

const JsonLayout& layout_of(const Descriptor& type) {
  static std::mutex mutex;
  static JsonLayouts layouts;
  const std::scoped_lock lock(mutex);
  return layout_of(type, layouts);
}

// A number's bits, or the bytes of a text or a message. All zero is a field's default.
struct WireValue {
  std::uint64_t bits = 0;
  std::string_view bytes;
};

// It stops for good at anything that is cut short, and is then never at its end.
class WireReader {
 public:
  explicit WireReader(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] bool has_more() const { return !rest_.empty(); }
  [[nodiscard]] bool at_end() const { return rest_.empty() && !cut_short_; }

  // Passes over the field's tag, if that is next.
  bool enters(const JsonField& field) {
    const std::size_t size = field.tag < more_follows ? 1 : 2;
    const bool is_next =
        rest_.size() >= size && (size == 1 ? byte(0) == field.tag
                                           : byte(0) == ((field.tag & low_bits) | more_follows) &&
                                                 byte(1) == field.tag >> 7);
    if (is_next) {
      rest_.remove_prefix(size);
    }
    return is_next;
  }

  WireValue take(WireType type) {
    static_assert(std::endian::native == std::endian::little);
    WireValue value;
    if (type != WireType::fixed64) {
      value.bits = take_varint();
    } else if (const std::string_view bytes = take_bytes(sizeof value.bits); !bytes.empty()) {
      std::memcpy(&value.bits, bytes.data(), sizeof value.bits);
    }
    if (type == WireType::delimited) {
      value.bytes = take_bytes(value.bits);
    }
    return value;
  }

  WireValue take_or_default(const JsonField& field) {
    return enters(field) ? take(field.wire_type) : WireValue{};
  }

 private:
  static constexpr std::uint32_t more_follows = 0x80;
  static constexpr std::uint32_t low_bits = 0x7f;

  [[nodiscard]] std::uint32_t byte(std::size_t place) const {
    return static_cast<std::uint8_t>(rest_[place]);
  }

  std::string_view take_bytes(std::size_t count) {
    if (count > rest_.size()) {
      stop();
      return {};
    }
    const std::string_view bytes = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return bytes;
  }

  std::uint64_t take_varint() {
    std::uint64_t bits = 0;
    for (unsigned shift = 0; shift < 64 && has_more(); shift += 7) {
      const std::uint32_t part = byte(0);
      rest_.remove_prefix(1);
      bits |= std::uint64_t{part & low_bits} << shift;
      if (part < more_follows) {
        return bits;
      }
    }
    stop();
    return 0;
  }

  void stop() {
    rest_ = {};
    cut_short_ = true;
  }

  std::string_view rest_;
  bool cut_short_ = false;
};

constexpr std::array<bool, 256> needs_no_escape = [] {
  std::array<bool, 256> plain{};
  for (std::size_t letter = ' '; letter <= '~'; ++letter) {
    plain[letter] = letter != '"' && letter != '\\' && letter != '<' && letter != '>';
  }
  return plain;
}();

// Appends to a string, which is whole once this has ended. JSON comes a few bytes at a time, and
// the string's own operators are calls into a library.
class Appender {
 public:
  explicit Appender(std::string& text)
      : text_(text), next_(text.data() + text.size()), end_(next_) {}
  Appender(const Appender&) = delete;
  Appender& operator=(const Appender&) = delete;
  ~Appender() { text_.resize(size()); }

  void operator+=(char letter) { *extend(1) = letter; }
  void operator+=(std::string_view more) { more.copy(extend(more.size()), more.size()); }
  void drop_last(char letter) { next_ -= next_[-1] == letter ? 1 : 0; }

  void quote(std::string_view text) {
    char* const start = extend(text.size() + 2);
    char* out = start;
    *out++ = '"';
    unsigned plain = 1;
    for (const char letter : text) {
      plain &= static_cast<unsigned>(needs_no_escape[static_cast<unsigned char>(letter)]);
      *out++ = letter;
    }
    *out = '"';
    if (plain == 0) {
      next_ = start;
      quote_with_escapes(text);
    }
  }

  template <typename Number>
  void number(Number figure) {
    constexpr std::size_t longest = 32;
    char* const start = extend(longest);
    next_ = std::to_chars(start, next_, figure).ptr;
  }

 private:
  [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(next_ - text_.data()); }

  char* extend(std::size_t count) {
    if (std::cmp_less(end_ - next_, count)) {
      make_room(count);
    }
    return std::exchange(next_, next_ + count);
  }

  // Out of line, so that `extend` is small enough to be inlined.
  [[gnu::noinline]] void make_room(std::size_t count) {
    constexpr std::size_t spare = 1024;
    const std::size_t used = size();
    text_.resize(used + count + spare);
    next_ = text_.data() + used;
    end_ = text_.data() + text_.size();
  }

  void quote_with_escapes(std::string_view text) {
    google::protobuf::StringValue value;
    value.set_value(std::string(text));
    *this += to_json_line(value);
    drop_last('\n');
  }

  std::string& text_;
  char* next_;
  char* end_;
};

class JsonWriter {
 public:
  explicit JsonWriter(std::string& json) : json_(json) {}

  // Returns whether nothing had to be left out.
  bool write(const JsonLayout& layout, std::string_view bytes) {
    message(layout, bytes);
    return has_written_all_;
  }

 private:
  struct MapEntry {
    std::string_view key;
    WireValue value;
  };

  void message(const JsonLayout& layout, std::string_view bytes) {
    WireReader reader(bytes);
    if (layout.is_timestamp) {
      timestamp(layout, reader);
      finish(reader);
      return;
    }
    json_ += '{';
    for (const JsonField& field : layout.fields) {
      const bool present = reader.enters(field);
      if (!present && field.may_be_absent) {
        continue;
      }
      json_ += field.quoted_name;
      if (field.is_map) {
        map(field, reader, present);
      } else if (field.is_repeated) {
        list(field, reader, present);
      } else {
        value(field, present ? reader.take(field.wire_type) : WireValue{});
      }
      json_ += ',';
    }
    close('}');
    finish(reader);
  }

  void finish(const WireReader& reader) { has_written_all_ = has_written_all_ && reader.at_end(); }

  void list(const JsonField& field, WireReader& reader, bool present) {
    json_ += '[';
    for (bool more = present; more; more = reader.enters(field)) {
      if (!field.is_packed) {
        value(field, reader.take(field.wire_type));
        json_ += ',';
        continue;
      }
      WireReader packed(reader.take(WireType::delimited).bytes);
      while (packed.has_more()) {
        value(field, packed.take(field.wire_type));
        json_ += ',';
      }
      finish(packed);
    }
    close(']');
  }

  void map(const JsonField& field, WireReader& reader, bool present) {
    const std::vector<JsonField>& parts = field.message->fields;
    const std::size_t first = entries_.size();
    for (bool more = present; more; more = reader.enters(field)) {
      WireReader entry(reader.take(WireType::delimited).bytes);
      entries_.push_back(
          {.key = entry.take_or_default(parts[0]).bytes, .value = entry.take_or_default(parts[1])});
      finish(entry);
    }
    std::ranges::sort(std::span(entries_).subspan(first), {}, &MapEntry::key);
    json_ += '{';
    for (std::size_t i = first; i < entries_.size(); ++i) {
      const MapEntry entry = entries_[i];  // a map inside it would move the original
      json_.quote(entry.key);
      json_ += ':';
      value(parts[1], entry.value);
      json_ += ',';
    }
    close('}');
    entries_.resize(first);
  }

  void value(const JsonField& field, const WireValue& wire) {
    switch (field.type) {
      case FieldDescriptor::TYPE_STRING:
        json_.quote(wire.bytes);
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
        json_.quote(std::to_string(static_cast<std::int64_t>(wire.bits)));
        break;
      case FieldDescriptor::TYPE_UINT64:
        json_.quote(std::to_string(wire.bits));
        break;
      default:
        json_.number(static_cast<std::int64_t>(wire.bits));
    }
  }

  void timestamp(const JsonLayout& layout, WireReader& reader) {
    google::protobuf::Timestamp time;
    time.set_seconds(static_cast<std::int64_t>(reader.take_or_default(layout.fields[0]).bits));
    time.set_nanos(static_cast<std::int32_t>(reader.take_or_default(layout.fields[1]).bits));
    json_.quote(google::protobuf::util::TimeUtil::ToString(time));
  }

  void enumerator(const google::protobuf::EnumDescriptor& type, int code) {
    if (const auto* known = type.FindValueByNumber(code)) {
      json_.quote(known->name());
    } else {
      json_.number(code);
    }
  }

  void real(double figure) {
    if (std::isfinite(figure)) {
      json_.number(figure);
    } else if (std::isnan(figure)) {
      json_ += "\"NaN\"";
    } else {
      json_ += figure > 0 ? "\"Infinity\"" : "\"-Infinity\"";
    }
  }

  // In place of the comma that follows the last element.
  void close(char bracket) {
    json_.drop_last(',');
    json_ += bracket;
  }

  Appender json_;
  // Those of the maps that are being written, the innermost last.
  std::vector<MapEntry> entries_;
  bool has_written_all_ = true;
};

}  // namespace

void append_json_string(std::string& json, std::string_view text) { Appender(json).quote(text); }

void append_json(std::string& json, const google::protobuf::Message& message) {
  const JsonLayout& layout = layout_of(*message.GetDescriptor());
  const std::string bytes = message.SerializeAsString();
  json.reserve(json.size() + 3 * bytes.size());
  JsonWriter(json).write(layout, bytes);
}

bool append_json_of_bytes(std::string& json, const Descriptor& type, std::string_view bytes) {
  const std::size_t size = json.size();
  const bool is_whole = JsonWriter(json).write(layout_of(type), bytes);
  if (!is_whole) {
    json.resize(size);
  }
  return is_whole;
}

}  // namespace benchd
