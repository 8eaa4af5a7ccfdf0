#include "common/text/toml_section.h"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "common/text/words.h"

namespace benchd {

void refuse_line(const std::filesystem::path& file, std::size_t line, std::string_view cause) {
  throw Error(ErrorKind::invalid_input,
              valid_utf8(fmt::format("{}, line {}: {}", file.native(),
                                     std::max<std::size_t>(line, 1), cause)));
}

Section::Section(std::string_view text, std::filesystem::path file) : file_(std::move(file)) {
  try {
    whole_ = std::make_shared<const toml::table>(toml::parse(text));
    table_ = whole_.get();
  } catch (const toml::parse_error& error) {
    refuse_line(file_, error.source().begin.line, error.description());
  }
}

Section::Words Section::keys() const {
  Words all;
  for (const auto& entry : *table_) {
    all.emplace_back(entry.first.str());
  }
  return all;
}

std::size_t Section::line_of(std::string_view key) const {
  return (has(key) ? table_->get(key)->source() : table_->source()).begin.line;
}

std::string Section::name_of(std::string_view key) const {
  return fmt::format("{}{:.80}", prefix_, key);
}

void Section::refuse(std::string_view key, std::string_view cause) const {
  refuse_line(file_, line_of(key), cause);
}

void Section::expect(std::string_view key, std::string_view expected) const {
  refuse(key, fmt::format("{} must be {}", name_of(key), expected));
}

void Section::require_known(std::string_view key, std::string_view noun, const std::string& name,
                            const Words& known) const {
  if (std::ranges::count(known, name) == 0) {
    refuse(key, fmt::format("unknown {} '{:.80}'; {}", noun, name, suggest(name, known)));
  }
}

void Section::allow(const Words& known) const {
  for (const std::string& key : keys()) {
    require_known(key, "key", key, known);
  }
}

std::string Section::text(std::string_view key, std::optional<std::string> otherwise) const {
  if (!has(key)) {
    if (!otherwise) {
      refuse(key, name_of(key) + " is missing");
    }
    return *std::move(otherwise);
  }
  if (has_list(key)) {
    expect(key, "text in quotes");
  }
  return texts(key).front();
}

std::optional<double> Section::number(std::string_view key) const {
  const auto given = (*table_)[key].value<double>();
  if (has(key) && (!(*table_)[key].is_number() || !given || !std::isfinite(*given))) {
    expect(key, "a number");
  }
  return given;
}

std::int64_t Section::whole_number(std::string_view key, std::int64_t least,
                                   std::int64_t most) const {
  const std::int64_t given = (*table_)[key].value_exact<std::int64_t>().value_or(least - 1);
  if (given < least || given > most) {
    expect(key, fmt::format("a whole number from {} to {}", least, most));
  }
  return given;
}

bool Section::flag(std::string_view key) const {
  if (has(key) && !(*table_)[key].is_boolean()) {
    expect(key, "true or false");
  }
  return (*table_)[key].value_or(false);
}

std::string Section::value(std::string_view key) const { return scalar(*table_->get(key), key); }

Section::Words Section::values(std::string_view key) const {
  Words all;
  for (const toml::node* item : items(key)) {
    all.push_back(scalar(*item, key));
  }
  return all;
}

Section::Words Section::texts(std::string_view key) const {
  for (const toml::node* item : items(key)) {
    if (!item->is_string() || item->value_or(std::string_view()).empty()) {
      expect(key, "text in quotes");
    }
  }
  return values(key);
}

std::map<std::string, std::string> Section::pairs(std::string_view key) const {
  const Section table = section(key);
  std::map<std::string, std::string> all;
  for (const std::string& name : table.keys()) {
    all.emplace(name, table.value(name));
  }
  return all;
}

std::string Section::spelling(std::string_view key) const {
  std::ostringstream text;
  text << toml::toml_formatter(*table_->get(key));
  return text.str();
}

Section Section::section(std::string_view key) const {
  static const toml::table none;
  if (has(key) && !has_table(key)) {
    expect(key, fmt::format("a table, as in {} = {{ NAME = VALUE }}", key));
  }
  Section inner = *this;
  inner.table_ = has(key) ? (*table_)[key].as_table() : &none;
  inner.prefix_ = name_of(key) + ".";
  return inner;
}

std::vector<Section> Section::sections(std::string_view key) const {
  if (has(key) && !(*table_)[key].is_array_of_tables()) {
    refuse(key, fmt::format("begin each {0} with [[{0}]], in double brackets", key));
  }
  std::vector<Section> all;
  for (const toml::node* item : items(key)) {
    all.emplace_back(*this).table_ = item->as_table();
  }
  return all;
}

std::vector<const toml::node*> Section::items(std::string_view key) const {
  std::vector<const toml::node*> all;
  if (has_list(key)) {
    for (const toml::node& item : *(*table_)[key].as_array()) {
      all.push_back(&item);
    }
  } else if (has(key)) {
    all.push_back(table_->get(key));
  }
  return all;
}

std::string Section::scalar(const toml::node& node, std::string_view key) const {
  if (node.is_integer()) {
    return fmt::format("{}", node.value_or(std::int64_t{0}));
  }
  if (node.is_floating_point()) {
    return fmt::format("{}", node.value_or(0.0));
  }
  if (node.is_boolean()) {
    return fmt::format("{}", node.value_or(false));
  }
  std::string given = node.value_or(std::string());
  if (!node.is_string() || given.find('\0') != std::string::npos) {
    refuse_line(file_, node.source().begin.line,
                name_of(key) + " takes a number, true, false or text without NUL");
  }
  return given;
}

}  // namespace benchd
