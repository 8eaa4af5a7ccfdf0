#pragma once

#include <toml++/toml.h>

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/error.h"
#include "common/text/words.h"

namespace benchd {

[[noreturn]] void refuse_line(const std::filesystem::path& file, std::size_t line,
                              std::string_view cause);

// One table of a TOML file: settings, a suite or a workload. Its errors name their line.
class Section {
 public:
  using Words = std::vector<std::string>;

  // The whole file.
  Section(std::string_view text, std::filesystem::path file);

  [[nodiscard]] const std::filesystem::path& file() const { return file_; }
  [[nodiscard]] Words keys() const;
  [[nodiscard]] bool has(std::string_view key) const { return table_->contains(key); }
  [[nodiscard]] bool has_table(std::string_view key) const { return (*table_)[key].is_table(); }
  [[nodiscard]] bool has_list(std::string_view key) const { return (*table_)[key].is_array(); }
  // The table's own, if the key is absent.
  [[nodiscard]] std::size_t line_of(std::string_view key) const;
  // As messages name it: "limits.queued_jobs".
  [[nodiscard]] std::string name_of(std::string_view key) const;

  [[noreturn]] void refuse(std::string_view key, std::string_view cause) const;
  // "KEY must be EXPECTED".
  [[noreturn]] void expect(std::string_view key, std::string_view expected) const;
  // Calls what knows nothing of lines.
  template <typename Check>
  auto at(std::string_view key, const Check& check) const {
    try {
      return check();
    } catch (const Error& error) {
      refuse(key, error.what());
    }
  }
  // Refuses `name`, found under `key`, unless it is known.
  void require_known(std::string_view key, std::string_view noun, const std::string& name,
                     const Words& known) const;
  void allow(const Words& known) const;

  // Without `otherwise` it is required.
  [[nodiscard]] std::string text(std::string_view key,
                                 std::optional<std::string> otherwise = std::nullopt) const;
  template <typename Value>
  [[nodiscard]] Value choice(std::string_view key, const std::map<std::string, Value>& choices,
                             std::optional<std::string> otherwise = std::nullopt) const {
    const std::string given = text(key, std::move(otherwise));
    Words known;
    for (const auto& [name, value] : choices) {
      if (name == given) {
        return value;
      }
      known.push_back(name);
    }
    refuse(key, fmt::format("{} cannot be '{:.80}'; {}", key, given, suggest(given, known)));
  }
  [[nodiscard]] std::optional<double> number(std::string_view key) const;
  [[nodiscard]] std::int64_t whole_number(std::string_view key, std::int64_t least,
                                          std::int64_t most) const;
  [[nodiscard]] bool flag(std::string_view key) const;

  // A number or a truth value as it would be typed. The key must be present.
  [[nodiscard]] std::string value(std::string_view key) const;
  // In these two, one will do for a list of one, and an absent key is an empty list.
  [[nodiscard]] Words values(std::string_view key) const;
  [[nodiscard]] Words texts(std::string_view key) const;
  [[nodiscard]] std::map<std::string, std::string> pairs(std::string_view key) const;
  // As TOML, to tell whether it has changed.
  [[nodiscard]] std::string spelling(std::string_view key) const;

  // Empty if the key is absent.
  [[nodiscard]] Section section(std::string_view key) const;
  [[nodiscard]] std::vector<Section> sections(std::string_view key) const;

 private:
  [[nodiscard]] std::vector<const toml::node*> items(std::string_view key) const;
  [[nodiscard]] std::string scalar(const toml::node& node, std::string_view key) const;

  std::filesystem::path file_;
  std::shared_ptr<const toml::table> whole_;
  const toml::table* table_ = nullptr;
  std::string prefix_;
};

}  // namespace benchd
