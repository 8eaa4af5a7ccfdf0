#include "kernels/workers/command/library.h"

#include <fmt/format.h>
#include <re2/re2.h>
#include <unistd.h>
#include <zlib.h>

#include <array>
#include <boost/algorithm/string/split.hpp>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <functional>

#include "common/error.h"
#include "common/model/worker_protocol.h"
#include "common/text/units.h"
#include "kernels/workers/command/arguments.h"

namespace benchd::command {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> folders_in(const char* variable, const char* otherwise) {
  const char* given = std::getenv(variable);
  std::vector<std::string> folders;
  boost::split(folders, std::string(given != nullptr ? given : otherwise),
               [](char letter) { return letter == ':'; });
  std::erase(folders, "");
  return folders;
}

// Leaves out `gap_bytes` after the first `head_bytes`, which must be a whole number of pieces.
void read_in_pieces(const fs::path& file, const std::function<void(std::string_view)>& take,
                    std::streamoff head_bytes = 0, std::streamoff gap_bytes = 0) {
  std::error_code error;
  if (!fs::is_regular_file(file, error)) {
    fail(ErrorKind::invalid_input, "cannot read {}: {}", file.native(),
         error ? error.message() : "it is not a plain file");
  }
  std::ifstream stream(file, std::ios::binary);
  std::array<char, 65536> piece{};
  while (stream.read(piece.data(), piece.size()).gcount() > 0) {
    take({piece.data(), static_cast<std::size_t>(stream.gcount())});
    if (gap_bytes > 0 && stream.tellg() == head_bytes) {
      stream.seekg(gap_bytes, std::ios::cur);
    }
  }
  if (!stream.eof()) {
    fail(ErrorKind::invalid_input, "cannot read {}: {}", file.native(), std::strerror(errno));
  }
}

// Stored keys depend on what goes into these, and in which order: it must never change.
class Checksum {
 public:
  void add(std::string_view text) { add_bytes(fmt::format("{}:{},", text.size(), text)); }

  void add(const std::map<std::string, std::string>& pairs) {
    add(std::to_string(pairs.size()));
    for (const auto& [name, value] : pairs) {
      add(name);
      add(value);
    }
  }

  void add(const OwnMetric& metric) {
    add(fmt::format("{} {} {} {} {}", metric.declared.name(), metric.declared.unit(),
                    static_cast<int>(metric.declared.direction()), static_cast<int>(metric.pick),
                    metric.scale));
    add(metric.source.pattern ? metric.source.pattern->pattern() : metric.source.field);
  }

  // Of a large one, its size and both its ends: it is read at every probe.
  void add_file(const fs::path& file) {
    constexpr std::streamoff end_bytes = std::streamoff{16} << 20;
    std::error_code reported_below;
    const auto size = static_cast<std::streamoff>(fs::file_size(file, reported_below));
    add(std::to_string(size));
    read_in_pieces(
        file, [this](std::string_view piece) { add_bytes(piece); }, end_bytes,
        size - 2 * end_bytes);
  }

  [[nodiscard]] std::uint32_t value() const { return static_cast<std::uint32_t>(crc_); }

 private:
  void add_bytes(std::string_view bytes) {
    crc_ = ::crc32_z(crc_, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  }

  uLong crc_ = 0;
};

fs::path locate_program(const Definition& definition) {
  const std::string& name = definition.command.front();
  if (name.find('/') != std::string::npos) {
    fs::path path = definition.file.parent_path() / name;
    if (::access(path.c_str(), X_OK) != 0) {
      const std::string cause = std::strerror(errno);
      const bool is_private =
          name.starts_with("/home/") || name.starts_with("/root/") || name.starts_with("/tmp/");
      fail(ErrorKind::unsupported, "cannot run {}: {}{}", path.native(), cause,
           is_private ? " (the service sees neither home directories nor your /tmp)" : "");
    }
    return path;
  }
  const std::vector<std::string> folders = folders_in("PATH", "/usr/local/bin:/usr/bin:/bin");
  for (const fs::path folder : folders) {
    if (folder.is_absolute() && ::access((folder / name).c_str(), X_OK) == 0) {
      return folder / name;
    }
  }
  fail(ErrorKind::unsupported, "there is no program '{:.80}' on the daemon's PATH{}", name,
       name.find(' ') == std::string::npos ? "" : "; give each argument as a text of its own");
}

// The arguments that name code, as they do after an interpreter or a launcher. Other files may be
// ones that the command writes.
std::vector<fs::path> code_among_arguments(const Definition& definition) {
  const PlaceholderLookup only_folder = [&](const std::string& name,
                                            const std::string& /*before*/) {
    return name == "folder" ? definition.file.parent_path().native() : "{}";
  };
  std::vector<fs::path> files;
  for (std::size_t index = 1; index < definition.command.size(); ++index) {
    fs::path file =
        definition.directory / fill_placeholders(definition.command[index], only_folder);
    std::error_code ignored;
    if (file.is_absolute() && fs::is_regular_file(file, ignored) &&
        (index == 1 || ::access(file.c_str(), X_OK) == 0 ||
         RE2::FullMatch(file.extension().native(),
                        R"(\.(?:sh|bash|py|pl|rb|jl|js|lua|m|R|jar))"))) {
      files.push_back(std::move(file));
    }
  }
  return files;
}

}  // namespace

std::map<std::string, fs::path> find_definition_files(std::vector<std::string>& complaints) {
  std::map<std::string, fs::path> files;
  const auto take = [&](const fs::path& file) {
    const std::string name = file.stem();
    if (file.extension() != ".toml" || name.starts_with('.')) {
      return;
    }
    if (RE2::FullMatch(name, "[a-z0-9][a-z0-9_.-]{0,63}")) {
      files.try_emplace(name, file);
    } else {
      complaints.push_back(fmt::format(
          "{}: a workload's name is up to 64 lower-case letters, digits, '-', '_' and '.'",
          file.native()));
    }
  };
  for (const std::string& folder :
       folders_in(worker_protocol::workload_dirs_variable, worker_protocol::system_workload_dir)) {
    std::error_code error;
    if (fs::is_regular_file(folder, error)) {
      take(fs::absolute(folder));
      continue;
    }
    for (const auto& entry : fs::directory_iterator(fs::absolute(folder), error)) {
      take(entry.path());
    }
    if (error && error != std::errc::no_such_file_or_directory) {
      complaints.push_back(fmt::format("cannot list {}: {}", folder, error.message()));
    }
  }
  return files;
}

Definition load_definition(const fs::path& file) {
  constexpr std::size_t max_definition_bytes = std::size_t{64} << 10;
  const std::string text = read_small_file(file, max_definition_bytes);
  for (const fs::path& path : {file, file.parent_path()}) {
    if ((fs::status(path).permissions() & fs::perms::others_write) != fs::perms::none) {
      fail(ErrorKind::invalid_input, "{} is not read, since anyone may write to {}; chmod o-w it",
           file.native(), path == file ? "it" : "its folder");
    }
  }
  return read_definition(text, file);
}

std::uint32_t problem_version_of(const Definition& definition) {
  Checksum sum;
  for (std::size_t index = 1; index < definition.command.size(); ++index) {
    sum.add(definition.command[index]);
  }
  sum.add(definition.environment);
  for (const OwnParameter& parameter : definition.parameters) {
    sum.add(parameter.spellings);
  }
  sum.add(definition.metrics.front());
  return sum.value();
}

Program find_program(const Definition& definition) {
  try {
    Program program{.path = locate_program(definition)};
    Checksum sum;
    sum.add_file(program.path);
    for (const fs::path& file : code_among_arguments(definition)) {
      sum.add_file(file);
    }
    for (const fs::path& file : definition.depends_on) {
      sum.add_file(file);
    }
    if (const fs::path& directory = definition.directory; !directory.empty()) {
      if (::access((directory / ".").c_str(), X_OK) != 0) {
        fail(ErrorKind::unsupported, "cannot enter {}: {}", directory.native(),
             std::strerror(errno));
      }
      sum.add(directory.lexically_proximate(definition.file.parent_path()).native());
    }
    for (const OwnMetric& metric : definition.metrics) {
      sum.add(metric);
    }
    program.revision = sum.value();
    return program;
  } catch (const Error& error) {
    fail(ErrorKind::invalid_input, "{}, line {}: {}", definition.file.native(),
         definition.command_line, error.what());
  }
}

std::string read_small_file(const fs::path& file, std::size_t max_bytes) {
  std::string text;
  read_in_pieces(file, [&](std::string_view piece) {
    text += piece;
    if (text.size() > max_bytes) {
      fail(ErrorKind::invalid_input, "{} is longer than the limit of {}", file.native(),
           format_bytes(static_cast<double>(max_bytes)));
    }
  });
  return text;
}

}  // namespace benchd::command
