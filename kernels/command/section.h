#pragma once

#include <toml++/toml.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/error.h"
#include "common/suggest.h"
#include "common/utf8.h"

// For definition_file.cpp alone.
namespace benchd::command {

[[noreturn]] inline void refuse_line(const std::filesystem::path& file, std::size_t line,
                                     std::string_view cause) {
  throw Error(ErrorKind::invalid_input,
              valid_utf8(fmt::format("{}, line {}: {}", file.native(),
                                     std::max<std::size_t>(line, 1), cause)));
}

// One table of a TOML file, whose errors name their line.
class Section {
 public:
  Section(const std::filesystem::path& file, const toml::table& table)
      : file_(&file), table_(&table) {}

  [[nodiscard]] bool has(std::string_view key) const { return table_->contains(key); }
  [[nodiscard]] bool has_table(std::string_view key) const { return (*table_)[key].is_table(); }
  [[nodiscard]] bool has_list(std::string_view key) const { return (*table_)[key].is_array(); }
  // The table's own, if the key is absent.
  [[nodiscard]] std::size_t line_of(std::string_view key) const {
    return (has(key) ? table_->get(key)->source() : table_->source()).begin.line;
  }

  [[noreturn]] void refuse(std::string_view key, std::string_view cause) const {
    refuse_line(*file_, line_of(key), cause);
  }

  // Calls what knows nothing of lines.
  template <typename Check>
  auto at(std::string_view key, const Check& check) const {
    try {
      return check();
    } catch (const Error& error) {
      refuse(key, error.what());
    }
  }

  void allow(const std::vector<std::string>& known) const {
    for (const auto& entry : *table_) {
      if (const std::string_view key = entry.first.str(); std::ranges::count(known, key) == 0) {
        refuse(key, fmt::format("unknown key '{:.80}'; {}", key, suggest(key, known)));
      }
    }
  }

  // Without `otherwise` it is required.
  [[nodiscard]] std::string text(std::string_view key,
                                 std::optional<std::string> otherwise = std::nullopt) const {
    if (!has(key) && otherwise) {
      return *std::move(otherwise);
    }
    if (!(*table_)[key].is_string() || (*table_)[key].value_or(std::string_view()).empty()) {
      refuse(key, fmt::format("{} {}", key, has(key) ? "must be text in quotes" : "is missing"));
    }
    return scalar(*table_->get(key), key);
  }

  template <typename Value>
  [[nodiscard]] Value choice(std::string_view key, const std::map<std::string, Value>& choices,
                             std::optional<std::string> otherwise = std::nullopt) const {
    const std::string given = text(key, std::move(otherwise));
    std::vector<std::string> known;
    for (const auto& [name, value] : choices) {
      if (name == given) {
        return value;
      }
      known.push_back(name);
    }
    refuse(key, fmt::format("{} cannot be '{:.80}'; {}", key, given, suggest(given, known)));
  }

  [[nodiscard]] std::optional<double> number(std::string_view key) const {
    const auto value = (*table_)[key].value<double>();
    if (has(key) && (!(*table_)[key].is_number() || !value || !std::isfinite(*value))) {
      refuse(key, fmt::format("{} must be a number", key));
    }
    return value;
  }

  [[nodiscard]] bool flag(std::string_view key) const {
    if (has(key) && !(*table_)[key].is_boolean()) {
      refuse(key, fmt::format("{} must be true or false", key));
    }
    return (*table_)[key].value_or(false);
  }

  // Numbers and truth values as they would be typed. One value will do for a list of one.
  [[nodiscard]] std::vector<std::string> values(std::string_view key) const {
    if (!has_list(key)) {
      return has(key) ? std::vector{value(key)} : std::vector<std::string>{};
    }
    std::vector<std::string> all;
    for (const toml::node& item : *(*table_)[key].as_array()) {
      all.push_back(scalar(item, key));
    }
    return all;
  }

  // The key must be present.
  [[nodiscard]] std::string value(std::string_view key) const {
    return scalar(*table_->get(key), key);
  }

  [[nodiscard]] std::map<std::string, std::string> pairs(std::string_view key) const {
    std::map<std::string, std::string> all;
    if (has_table(key)) {
      for (const auto& [name, node] : *(*table_)[key].as_table()) {
        all.emplace(name.str(), scalar(node, name.str()));
      }
    } else if (has(key)) {
      refuse(key, fmt::format("{0} must be a table, as in {0} = {{ NAME = VALUE }}", key));
    }
    return all;
  }

  [[nodiscard]] std::vector<Section> sections(std::string_view key) const {
    std::vector<Section> all;
    if ((*table_)[key].is_array_of_tables()) {
      for (const toml::node& item : *(*table_)[key].as_array()) {
        all.emplace_back(*file_, *item.as_table());
      }
    } else if (has(key)) {
      refuse(key, fmt::format("begin each {0} with [[{0}]], in double brackets", key));
    }
    return all;
  }

 private:
  [[nodiscard]] std::string scalar(const toml::node& node, std::string_view key) const {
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
      refuse_line(*file_, node.source().begin.line,
                  fmt::format("{:.80} takes a number, true, false or text without NUL", key));
    }
    return given;
  }

  const std::filesystem::path* file_;
  const toml::table* table_;
};

}  // namespace benchd::command
