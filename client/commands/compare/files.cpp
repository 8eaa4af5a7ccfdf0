#include <filesystem>
#include <set>

#include "benchd/v1/import.pb.h"
#include "client/commands/compare/sides.h"
#include "client/session/send_files.h"
#include "common/error.h"

namespace benchd::client {
namespace {

const std::string side_tag = "compared as";

// `run --output` gives its file a name of its own.
std::vector<std::string> files_of_side(const std::string& path) {
  std::error_code error;
  if (!std::filesystem::is_directory(path, error)) {
    return {path};
  }
  std::set<std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator(path, error)) {
    if (entry.path().extension() == ".jsonl") {
      files.insert(entry.path());
    }
  }
  if (files.empty()) {
    fail(ErrorKind::invalid_input, "there is no .jsonl file in {:.200}", path);
  }
  return {files.begin(), files.end()};
}

// Each file stands for itself, even if the other has a result of the same id or content.
void mark_side(const std::string& side, const std::set<std::string>& taken, v1::Result& result) {
  (*result.mutable_tags())[side_tag] = side;
  (*result.mutable_details())[side_tag] = side;
  if (taken.contains(result.id())) {
    constexpr std::string_view digits = "0123456789abcdef0";
    for (char& digit : *result.mutable_id()) {
      digit = digits[digits.find(digit) + 1];
    }
  }
  // Two files are too little for a verdict on a device.
  result.set_unofficial(true);
  result.clear_samples();
}

}  // namespace

bool are_files(const std::string& before, const std::string& after) {
  const auto is_there = [](const std::string& path) {
    std::error_code ignored;
    return std::filesystem::exists(path, ignored);
  };
  const auto looks_so = [](const std::string& text) {
    return text.find('=') == std::string::npos &&
           (text.find(".json") != std::string::npos || text.find('/') != std::string::npos);
  };
  return (is_there(before) && is_there(after)) || looks_so(before) || looks_so(after);
}

void load_sides(const std::string& before, const std::string& after, Context& context,
                v1::CompareRequest& request) {
  context.use_transient_daemon();
  std::set<std::string> taken;
  const auto load = [&](const std::string& side, const std::string& path,
                        v1::ResultFilter& filter) {
    const std::vector<std::string> files = files_of_side(path);
    std::set<std::string> ids;
    context.client().import_results([&](const Client::ImportSink& send) {
      send_files(files, {}, [&](v1::ImportResultsRequest part) {
        for (v1::Result& result : *part.mutable_results()) {
          ids.insert(result.id());
          mark_side(side, taken, result);
        }
        send(part);
      });
    });
    taken = std::move(ids);
    (*filter.mutable_tags())[side_tag] = side;
  };
  load("before", before, *request.mutable_before());
  load("after", after, *request.mutable_after());
}

}  // namespace benchd::client
