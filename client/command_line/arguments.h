#pragma once

#include <google/protobuf/timestamp.pb.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace benchd::client {

struct Flag {
  std::string name;        // without the dashes
  std::string value_name;  // empty for a switch
  std::string description;
};

// A command line, split into flags and operands. The readers throw Error on a bad value.
class Arguments {
 public:
  Arguments(std::vector<std::string> words, std::vector<Flag> flags);

  // The same words, read again now that more flags are known.
  [[nodiscard]] Arguments with_flags(const std::vector<Flag>& more) const;
  // The same, as if the flag had been given just this value.
  [[nodiscard]] Arguments with_value(const std::string& flag, std::string value) const;
  void reject_unknown_flags() const;

  [[nodiscard]] const std::vector<std::string>& words() const { return words_; }
  // The first operand, and those after it. The value of an unknown flag counts as an operand.
  [[nodiscard]] const std::optional<std::string>& command() const { return command_; }
  [[nodiscard]] const std::vector<std::string>& operands() const { return operands_; }

  [[nodiscard]] bool knows(const std::string& flag) const { return values_.contains(flag); }
  [[nodiscard]] bool has(const std::string& flag) const { return !values(flag).empty(); }
  // One for each time the flag was given, as typed.
  [[nodiscard]] const std::vector<std::string>& values(const std::string& flag) const {
    return values_.at(flag);
  }
  // The same, split at commas.
  [[nodiscard]] std::vector<std::string> list(const std::string& flag) const;
  // The same, each split at its first "=".
  [[nodiscard]] std::vector<std::pair<std::string, std::string>> pairs(
      const std::string& flag) const;

  // These are for flags that take one value.
  [[nodiscard]] std::optional<std::string> text(const std::string& flag) const;
  [[nodiscard]] bool is_on(const std::string& flag) const;
  [[nodiscard]] std::optional<std::int64_t> integer(const std::string& flag, std::int64_t minimum,
                                                    std::int64_t maximum) const;
  [[nodiscard]] std::optional<double> seconds(const std::string& flag) const;

 private:
  void split_words();

  std::vector<std::string> words_;
  std::vector<Flag> flags_;
  std::map<std::string, std::vector<std::string>> values_;
  std::optional<std::string> command_;
  std::vector<std::string> operands_;
  std::vector<std::string> unknown_flags_;
};

// The place of `value` among the choices. Throws Error, with a suggestion, if it is not there.
std::size_t choose(const std::string& flag, const std::string& value,
                   const std::vector<std::string>& choices);

// Reads a time ago ("2h", "7d"), a local date or time ("2026-03-01", "2026-03-01 14:30") or an
// RFC 3339 time. Throws Error, naming the flag, on anything else.
google::protobuf::Timestamp parse_moment(const std::string& flag, const std::string& text,
                                         const google::protobuf::Timestamp& now);

}  // namespace benchd::client
