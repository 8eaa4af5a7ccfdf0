// The only file that includes CLI11, which is slow to compile.

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <ranges>

#include "client/command_line/arguments.h"
#include "common/error.h"

namespace benchd::client {
namespace {

// CLI11 takes them last to first, and would give `--name=` the next word for its value.
std::vector<std::string> words_for_parser(const std::vector<std::string>& words) {
  std::vector<std::string> reversed;
  for (const std::string& word : std::views::reverse(words)) {
    if (word.starts_with("--") && word.find('=') == word.size() - 1) {
      reversed.insert(reversed.end(), {"", word.substr(0, word.size() - 1)});
    } else {
      reversed.push_back(word);
    }
  }
  return reversed;
}

}  // namespace

void Arguments::split_words() {
  CLI::App parser;
  parser.set_help_flag();
  parser.allow_extras();
  for (const Flag& flag : flags_) {
    const std::string names = (flag.name == "help" ? "-h,--" : "--") + flag.name;
    CLI::Option* option =
        flag.value_name.empty() ? parser.add_flag(names) : parser.add_option(names);
    option->type_name(flag.value_name)->take_all();
  }
  try {
    parser.parse(words_for_parser(words_));
  } catch (const CLI::ArgumentMismatch&) {
    // Only the last word can lack its value: any other takes the word after it.
    fail(ErrorKind::invalid_input, "{} needs a value", words_.back());
  } catch (const CLI::ParseError& error) {
    throw Error(ErrorKind::invalid_input, error.what());
  }
  for (const Flag& flag : flags_) {
    values_[flag.name] = parser.get_option("--" + flag.name)->results();
  }

  bool flags_ended = false;
  for (const std::string& word : parser.remaining()) {
    if (!flags_ended && word == "--") {
      flags_ended = true;
    } else if (!flags_ended && word.size() > 1 && word.starts_with('-')) {
      unknown_flags_.push_back(word.substr(0, word.find('=')));
    } else if (!command_) {
      command_ = word;
    } else {
      operands_.push_back(word);
    }
  }
}

}  // namespace benchd::client
