#include <algorithm>
#include <set>

#include "client/output/labels.h"
#include "client/session/command.h"
#include "client/session/files.h"
#include "client/session/queries.h"
#include "common/error.h"
#include "common/text/words.h"
#include "common/wording/text.h"

namespace benchd::client {
namespace {

struct SavedFile {
  std::string result_id;
  v1::Artifact artifact;
};

std::vector<SavedFile> find_saved_files(Client& client, const std::vector<std::string>& operands) {
  const Report report = find_job_or_result(client, operands[0], /*include_samples=*/false);
  std::vector<SavedFile> files;
  std::set<std::string> names;
  for (const v1::Result& result : report.results) {
    for (const v1::Artifact& artifact : result.artifacts()) {
      names.insert(artifact.name());
      if (operands.size() == 1 || operands[1] == artifact.name()) {
        files.push_back({result.id(), artifact});
      }
    }
  }
  if (names.empty()) {
    fail(ErrorKind::not_found, "{} has saved no files{}", operands[0],
         report.jobs.empty() || has_ended(report.jobs.front()) ? "; submit with --save to keep them"
                                                               : " yet");
  }
  if (files.empty()) {
    fail(ErrorKind::not_found, "no saved file is called '{:.80}'; {}", operands[1],
         suggest(operands[1], {names.begin(), names.end()}));
  }
  return files;
}

void print_saved_file(Context& context, const std::vector<SavedFile>& files) {
  if (files.size() > 1) {
    std::string choices;
    for (const SavedFile& file : files) {
      choices += fmt::format("\n  {} {}", short_id(file.result_id), file.artifact.name());
    }
    fail(ErrorKind::invalid_input, "--output - takes one file; give one of these:{}", choices);
  }
  Console& out = context.out();
  context.client().read_artifact(
      files[0].result_id, files[0].artifact.name(), [&](std::string_view chunk) {
        out.raw() << (out.is_terminal() ? printable_lines(chunk) : std::string(chunk));
      });
}

void write_saved_files(Context& context, const std::vector<SavedFile>& files,
                       const std::filesystem::path& directory, bool overwrite) {
  // The cases of a job save under the same names, so each then gets a directory of its own.
  const bool several_results = files.front().result_id != files.back().result_id;
  std::vector<v1::Artifact> written;
  for (const SavedFile& file : files) {
    const std::filesystem::path path =
        path_inside(several_results ? path_inside(directory, short_id(file.result_id)) : directory,
                    file.artifact.name());
    save_file(path, overwrite, [&](const ChunkSink& sink) {
      context.client().read_artifact(file.result_id, file.artifact.name(), sink);
    });
    written.emplace_back(file.artifact).set_name(valid_utf8(path.string()));
  }
  context.printer().artifacts(written);
}

ExitStatus run_artifacts(Context& context, const Arguments& arguments) {
  const std::string output = arguments.text("output").value_or("");
  const std::vector<SavedFile> files = find_saved_files(context.client(), arguments.operands());
  if (output == "-") {
    print_saved_file(context, files);
  } else {
    write_saved_files(context, files, output, arguments.is_on("force"));
  }
  return ExitStatus::success;
}

}  // namespace

Command artifacts_command() {
  return {.name = "artifacts",
          .summary = "Fetch the files that --save kept",
          .operands = {"JOB|RESULT [NAME]", 1, 2},
          .flags = {{"output", "DIR", "Where to put them, or - for standard output (default: .)"},
                    {"force", "", "Replace files that exist with other contents"}},
          .run = run_artifacts};
}

}  // namespace benchd::client
