#include <fmt/format.h>

#include <filesystem>
#include <map>
#include <ostream>

#include "client/formats/writers.h"
#include "client/output/labels.h"
#include "client/session/command.h"
#include "client/session/files.h"
#include "client/session/queries.h"
#include "client/session/result_filter.h"
#include "common/error.h"

namespace benchd::client {
namespace {

enum class ExportFormat : std::uint8_t { json_lines, csv, markdown, google_benchmark };

ExportFormat read_export_format(const Arguments& arguments) {
  static const std::map<std::string, ExportFormat> by_word{
      {"csv", ExportFormat::csv},           {".csv", ExportFormat::csv},
      {"markdown", ExportFormat::markdown}, {"table", ExportFormat::markdown},
      {".md", ExportFormat::markdown},      {"gbench", ExportFormat::google_benchmark}};
  const std::filesystem::path output = arguments.text("output").value_or("");
  const auto found = by_word.find(arguments.text("format").value_or(output.extension()));
  return found == by_word.end() ? ExportFormat::json_lines : found->second;
}

class ChunkBuffer final : public std::streambuf {
 public:
  explicit ChunkBuffer(const ChunkSink& sink) : sink_(sink) {}

 protected:
  std::streamsize xsputn(const char* data, std::streamsize size) override {
    sink_({data, static_cast<std::size_t>(size)});
    return size;
  }
  int_type overflow(int_type letter) override {
    sink_(std::string(1, traits_type::to_char_type(letter)));
    return letter;
  }

 private:
  const ChunkSink& sink_;
};

void write_export(Context& context, ExportFormat format, Listing<v1::Result>& results,
                  Console& console) {
  switch (format) {
    case ExportFormat::json_lines:
      write_json_lines(results, console);
      break;
    case ExportFormat::csv:
      make_csv_printer(console)->results(results, context.catalogue());
      break;
    case ExportFormat::markdown:
      write_markdown(results, context.catalogue(), console);
      break;
    case ExportFormat::google_benchmark:
      if (const auto left_out = write_google_benchmark(results, context.catalogue(), console)) {
        context.note(fmt::format("Left out {} without a time", count_of(left_out, "result")),
                     Style::caution);
      }
      break;
  }
}

ExitStatus run_export(Context& context, const Arguments& arguments) {
  const ExportFormat format = read_export_format(arguments);
  const std::string path = arguments.text("output").value_or("-");
  std::error_code error;
  const std::filesystem::path target = std::filesystem::weakly_canonical(path, error);
  if (path != "-" && (error || path.empty() || (exists(target) && !is_regular_file(target)))) {
    fail(ErrorKind::invalid_input, "--output cannot be '{:.200}'; it takes a file's name, or -",
         path);
  }
  const auto limit = arguments.integer("limit", 0, 1'000'000'000).value_or(0);
  v1::QueryResultsRequest request;
  *request.mutable_filter() = read_result_filter(arguments);
  request.set_oldest_first(limit == 0);
  request.set_include_samples(format == ExportFormat::json_lines);
  Listing<v1::Result> results =
      list_results(context.client(), request, static_cast<std::uint64_t>(limit));

  if (path == "-") {
    write_export(context, format, results, context.out());
  } else {
    save_file(target, /*overwrite=*/true, [&](const ChunkSink& sink) {
      ChunkBuffer buffer(sink);
      std::ostream stream(&buffer);
      stream.exceptions(std::ios::badbit);  // lets the sink's own error through
      Console file(stream);
      write_export(context, format, results, file);
    });
    context.note(fmt::format("Exported {} to {}", count_of(results.count(), "result"), path));
  }
  explain_listing(context, "result", results.count(), results.cut_short(),
                  request.filter().workload());
  return ExitStatus::success;
}

}  // namespace

Command export_command() {
  Command command{.name = "export",
                  .summary =
                      "Write out the results that meet every filter, with --format jsonl (the "
                      "default), csv, markdown or gbench",
                  .flags = result_filter_flags(),
                  .own_formats = {"jsonl", "markdown", "gbench"},
                  .run = run_export};
  command.flags.insert(
      command.flags.end(),
      {{"output", "FILE", "Replace this file, once all is written; .csv and .md choose the format"},
       {"limit", "N", "Only the N most recently stored, last first (default: all, in order)"}});
  return command;
}

}  // namespace benchd::client
